"""A dependency group of uv.lock, as requirements for pip."""

import tomllib
from collections.abc import Iterator
from typing import Any

Entry = dict[str, Any]


def pins(lock: str, group: str) -> list[str]:
    """The group and all that it depends on, each with its version and hashes."""
    packages = tomllib.loads(lock)["package"]
    project = _package(packages, {"name": "jobcompat"})
    return sorted(set(_lines(packages, project["dev-dependencies"][group], [])))


def _lines(packages: list[Entry], dependencies: list[Entry], inherited: list[str]) -> Iterator[str]:
    """A package that is reached under different markers has a line for each, which pip accepts."""
    for dependency in dependencies:
        package = _package(packages, dependency)
        markers = [*inherited, f"({dependency['marker']})"] if "marker" in dependency else inherited
        condition = f" ; {' and '.join(markers)}" if markers else ""
        files = [*package.get("wheels", []), package.get("sdist")]
        hashes = " ".join(f"--hash={file['hash']}" for file in files if file)
        yield f"{package['name']}=={package['version']}{condition} {hashes}"
        yield from _lines(packages, package.get("dependencies", []), markers)
        for extra in dependency.get("extra", []):
            yield from _lines(packages, package["optional-dependencies"][extra], markers)


def _package(packages: list[Entry], dependency: Entry) -> Entry:
    """A dependency states a version only where the lock has several."""
    (package,) = (
        each
        for each in packages
        if each["name"] == dependency["name"] and dependency.get("version") in (None, each["version"])
    )
    return package
