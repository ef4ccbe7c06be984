"""The launcher's parts stay in step with the dependencies. tests/cli/test_ci.py installs them."""

import ast
import os
import sys
import tomllib
from importlib.metadata import packages_distributions, requires, version
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from jobcompat.cli import program
from jobcompat.launcher.__main__ import launch
from jobcompat.launcher.parts import MODULES
from jobcompat.launcher.pins import pins

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
GROUPS = {
    name.removeprefix("part-"): group
    for name, group in PROJECT["dependency-groups"].items()
    if name.startswith("part-")
}
# These serve the registry or read queues, which takes a full installation.
FULL = ("api/", "confluent/", "dashboard/", "registry/", "server/", "cli/postgres.py")
BROKERS = {"redis"}


def applies(requirement):
    return not requirement.marker or requirement.marker.evaluate({"extra": ""})


def pinned(part):
    lines = pins((ROOT / "uv.lock").read_text(), f"part-{part}")
    found = [Requirement(line.split(" --hash")[0]) for line in lines]
    return {each.name: each.specifier for each in found if applies(each)}


def test_the_parts_are_made_of_the_dependencies():
    dependencies = {Requirement(each).name for each in PROJECT["project"]["dependencies"]}
    assert GROUPS.keys() == MODULES.keys()
    assert {name for group in GROUPS.values() for name in group} <= dependencies


@pytest.mark.parametrize("part", MODULES)
def test_a_part_is_whole_at_the_locked_versions(part):
    packages, providers = pinned(part), packages_distributions()
    assert set(GROUPS[part]) <= packages.keys()
    for name, specifier in packages.items():
        assert version(name) in specifier
        needs = map(Requirement, requires(name) or [])
        assert {canonicalize_name(each.name) for each in needs if applies(each)} <= packages.keys()
    for module in MODULES[part]:
        assert packages.keys() & map(canonicalize_name, providers[module])


def test_whatever_a_check_imports_is_in_a_part():
    package, imported = ROOT / "service/jobcompat", set()
    for file in package.rglob("*.py"):
        if not file.relative_to(package).as_posix().startswith(FULL):
            for node in ast.walk(ast.parse(file.read_text())):
                if isinstance(node, ast.Import):
                    imported |= {alias.name.split(".")[0] for alias in node.names}
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    imported.add(node.module.split(".")[0])
    outside = imported - sys.stdlib_module_names - {"jobcompat"} - BROKERS
    assert outside == {module for modules in MODULES.values() for module in modules}


def test_pins_follow_markers_extras_and_versions():
    lock = """
        [[package]]
        name = "jobcompat"
        version = "1"
        dev-dependencies.g = [{name = "a", extra = ["x"], marker = "m or n"}]
        [[package]]
        name = "a"
        version = "1"
        wheels = [{hash = "h:1"}, {hash = "h:2"}]
        optional-dependencies.x = [{name = "b", version = "2", marker = "o"}]
        [[package]]
        name = "b"
        version = "1"
        [[package]]
        name = "b"
        version = "2"
        sdist = {hash = "h:3"}
    """
    assert pins(lock, "g") == ["a==1 ; (m or n) --hash=h:1 --hash=h:2", "b==2 ; (m or n) and (o) --hash=h:3"]


@pytest.mark.parametrize(("flags", "expected"), [(["--hook"], "1"), ([], None)])
def test_only_the_hook_says_that_it_is_one(monkeypatch, flags, expected):
    seen = []
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path])
    monkeypatch.setattr(program, "run", lambda given: seen.append((given, os.getenv("JOBCOMPAT_HOOK"))))
    launch([*flags, "check", "."])
    assert seen == [(["check", "."], expected)]
