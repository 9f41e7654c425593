"""Building a matrix from blocks."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cellparts.core.prepare.stack import Stack


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 200), st.booleans()), max_size=12))
def test_a_stack_holds_its_rows_whatever_was_forecast(steps):
    random, stack, expected = np.random.default_rng(0), Stack(3), np.empty((0, 3))
    for rows, forecast, thinned in steps:
        block = random.random((rows, 3))
        expected = np.concatenate([expected, block])
        stack.add(block, forecast)
        if thinned:
            kept = random.random(len(expected)) < 0.7
            expected = expected[kept]
            stack.keep(kept)
        np.testing.assert_array_equal(stack.rows, expected)
