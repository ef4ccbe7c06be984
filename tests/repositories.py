"""Real git repositories, which know nothing of this machine's settings."""

import os
import subprocess


def git(*arguments, at="."):
    command = ["git", "-C", at, "-c", "protocol.file.allow=always", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit(at=".", subject="Change"):
    git("add", "-A", at=at)
    git("commit", "--allow-empty", "-m", subject, at=at)


def start(monkeypatch, folder):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(folder.parent))
    for who in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{who}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{who}_EMAIL", "test@example.com")
    git("init", "-b", "main", at=folder)
