"""The step that runs the check in an app's CI."""

import json
import os
import re
import shlex
from pathlib import Path as File
from typing import NamedTuple

from jobcompat.loading.git import GitError, Repository


class Pipeline(NamedTuple):
    """`path` is from the top of the repository, and `branch` is its default one."""

    path: str
    branch: str = "main"
    is_gitlab: bool = False

    @property
    def command(self) -> str:
        path = f"./{self.path}" if self.path.startswith("-") else self.path
        return shlex.join(["jobcompat", "check", path, "--against", f"git:origin/{self.branch}"])

    @property
    def workflow(self) -> list[str]:
        return [
            "on:",
            "  pull_request:",
            f"    branches: [{_yaml(self.branch)}]",
            "permissions:",
            "  contents: read",
            "jobs:",
            "  jobcompat:",
            "    runs-on: ubuntu-latest",
            "    steps:",
            "      - uses: actions/checkout@v5",
            "        with:",
            "          fetch-depth: 0",
            "      - uses: OWNER/jobcompat@COMMIT",
            "        with:",
            f"          path: {_yaml(self.path)}",
        ]


def pipeline_of(folder: File) -> Pipeline:
    try:
        repository = Repository.holding(folder)
    except GitError:
        return Pipeline(File(os.path.relpath(folder)).as_posix())
    with repository:
        is_gitlab = (repository.top / ".gitlab-ci.yml").exists() and not (repository.top / ".github").exists()
        return Pipeline(repository.real_place(folder).as_posix(), _default_branch(repository), is_gitlab)


def _default_branch(repository: Repository) -> str:
    """What the remote says, or else a usual name, or else the branch that is checked out."""
    if stated := repository.ask("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"):
        return stated.removeprefix("refs/remotes/origin/")
    for place in ("refs/remotes/origin", "refs/heads"):
        for name in ("main", "master", "trunk", "develop"):
            if repository.commit(f"{place}/{name}"):
                return name
    return repository.ask("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/") or "main"


def _yaml(text: str) -> str:
    is_plain = re.fullmatch(r"\.|[a-zA-Z_][\w./-]*", text)
    is_word = text.lower() in ("true", "false", "null", "yes", "no", "on", "off")
    return text if is_plain and not is_word else json.dumps(text, ensure_ascii=False)
