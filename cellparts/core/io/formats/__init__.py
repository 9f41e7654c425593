"""One module for each file format.

To add a format of tables, write a module with a test that recognises its files and a function that
opens each of its tables as a ``RawTable``, and list the pair in ``io.formats.known``.
"""
