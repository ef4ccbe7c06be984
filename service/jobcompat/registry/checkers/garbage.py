"""How a process that runs checks for long collects its garbage."""

import gc


def collect_for_checks() -> None:
    """Call it once all is imported, so that no collection looks through that."""
    gc.freeze()
    # Parsed schemas are cycles that die old, so the older generations must be looked at often too.
    gc.set_threshold(10_000, 3, 3)
