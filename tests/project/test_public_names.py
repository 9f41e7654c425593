"""What ``import cellparts`` offers is documented and typed."""

import ast
import inspect
import re
import textwrap

import pytest

import cellparts

NAMES = [name for name in cellparts.__all__ if not inspect.ismodule(getattr(cellparts, name))]
FUNCTIONS = [name for name in NAMES if inspect.isfunction(inspect.unwrap(getattr(cellparts, name)))]


def definition(name):
    return ast.parse(textwrap.dedent(inspect.getsource(getattr(cellparts, name)))).body[0]


@pytest.mark.parametrize("name", NAMES)
def test_each_public_name_has_a_docstring_of_its_own(name):
    # The source is read because __doc__ is inherited, and is made up for a dataclass that has none.
    assert ast.get_docstring(definition(name))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_no_public_signature_says_any(name):
    function = definition(name)
    assert not re.search(r"\bAny\b", f"{ast.unparse(function.args)} {ast.unparse(function.returns)}")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_types_that_public_functions_return_are_public(name):
    known = inspect.unwrap(getattr(cellparts, name)).__globals__
    returned = [known.get(word) for word in re.findall(r"\w+", ast.unparse(definition(name).returns))]
    ours = {it.__name__ for it in returned if inspect.isclass(it) and it.__module__.startswith("cellparts")}
    assert ours <= set(cellparts.__all__)
