"""How an app rolls out, for a check with no registry to ask."""

import os
from pathlib import Path as File
from typing import Final, NamedTuple

from jobcompat.contracts.model import Rollout
from jobcompat.contracts.sources import DISK
from jobcompat.extract.config import ProjectConfig, nearest

_RETENTION: Final = "14d"


class Policy(NamedTuple):
    rollout: Rollout
    retention: str


def policy_of(path: File | None, rollout: Rollout | None, retention: str | None) -> Policy:
    """What is given, else what `[tool.jobcompat]` says for the release at `path`, else the defaults."""
    folder = path if path is None or path.is_dir() else path.parent
    stated = nearest(File(os.path.abspath(folder)), DISK)[0] if folder else None  # noqa: PTH100 (as `extract` does)
    return policy_in(stated, rollout, retention)


def policy_in(stated: ProjectConfig | None, rollout: Rollout | None, retention: str | None) -> Policy:
    stated = stated or ProjectConfig()
    return Policy(rollout or stated.rollout or "mixed", retention or stated.retention or _RETENTION)
