"""Run a test on many seeds. Hypothesis picks them, and names the one that fails."""

import random

from hypothesis import Phase, given, settings
from hypothesis import strategies as st


def for_many_seeds(test):
    """The test takes a `random.Random`. One seed is as good as another, so none is shrunk."""

    @settings(phases=[Phase.generate])
    @given(seed=st.integers(0, 2**64))
    def run(seed):
        test(random.Random(seed))

    run.__name__ = test.__name__
    return run
