from .commands import option_words  # noqa: F401
