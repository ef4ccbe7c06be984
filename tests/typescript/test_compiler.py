"""Getting the compiler. A script stands in for npm."""

import base64
import hashlib
import io
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from jobcompat.errors import InvalidInput
from jobcompat.extract.typescript import compiler
from jobcompat.loading.release import extraction


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The only folder on the PATH."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv(compiler.VARIABLE, raising=False)
    return tmp_path / "bin"


@pytest.fixture
def archive(programs):
    """What npm gives."""
    file = programs / f"typescript-{compiler.VERSION}.tgz"
    with tarfile.open(file, "w:gz") as package:
        for name in "lib/typescript.js", "lib/lib.es5.d.ts", "bin/tsc":
            package.addfile(tarfile.TarInfo(f"package/{name}"), io.BytesIO())
    (programs / "npm").write_text(f"#!/bin/sh\n/bin/cp {file} .\n")
    (programs / "npm").chmod(0o755)
    return file


def test_it_is_fetched_once_though_several_runs_want_it(archive, programs, monkeypatch):
    pinned = base64.b64encode(hashlib.sha512(archive.read_bytes()).digest()).decode()
    monkeypatch.setattr(compiler, "_SHA512", pinned)
    with ThreadPoolExecutor(4) as pool:
        (folder,) = set(pool.map(lambda _: compiler.library(), range(4)))
    (programs / "npm").unlink()
    assert compiler.library() == folder
    assert sorted(each.name for each in folder.parent.rglob("*.*s")) == ["lib.es5.d.ts", "typescript.js"]


def test_another_archive_is_refused(archive):
    with pytest.raises(InvalidInput, match="does not have the pinned hash"):
        compiler.library()


def test_without_npm_the_message_names_the_variable(programs):
    with pytest.raises(InvalidInput, match=f"needs npm once.*{compiler.VARIABLE}"):
        compiler.library()


def test_only_an_app_with_such_jobs_needs_node(programs, tmp_path):
    (tmp_path / "tasks.py").write_text("from celery import shared_task\n@shared_task\ndef ping(): ...")
    (tmp_path / "page.ts").write_text('import React from "react"; // no bullmq here')
    assert list(extraction(tmp_path).definitions) == ["tasks.ping"]
    (tmp_path / "worker.ts").write_text('import { Worker } from "bullmq";')
    with pytest.raises(InvalidInput, match="needs Node 18"):
        extraction(tmp_path)
