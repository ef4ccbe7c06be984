"""Freeing the syntax trees of earlier commits. They hold cycles, which Python seldom gets to."""

import gc
import sys


class Sweeper:
    """Collects once memory has grown by half, so that its cost stays in proportion to what was read."""

    def __init__(self) -> None:
        self._blocks = sys.getallocatedblocks()

    def sweep(self) -> None:
        if sys.getallocatedblocks() > 1.5 * self._blocks:
            gc.collect()
            self._blocks = sys.getallocatedblocks()
