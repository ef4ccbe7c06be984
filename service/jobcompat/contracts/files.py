"""Contracts from files and folders, with their schemas inlined."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path as File

from msgspec.structs import replace

from jobcompat import formats
from jobcompat.contracts.locating import Locator, steps_of
from jobcompat.contracts.model import Acknowledgement, Contract, Shape
from jobcompat.contracts.parsing import parse
from jobcompat.contracts.sources import Located, Location, Source, shown
from jobcompat.errors import InvalidInput, inside
from jobcompat.values import MISSING, Json, Path, Step, get

SUFFIXES = (".job.yaml", ".job.yml", ".job.json")
_ACKNOWLEDGED = ("acknowledged.yaml", "acknowledged.yml")
_FOREIGN = ("node_modules", "site-packages")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


def load(path: str | os.PathLike[str]) -> "Loaded":
    """The contracts in a file or below a folder. Raises InvalidInput, as `file:line: cause`."""
    path, loaded = File(path), Loaded()
    is_folder = os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises on some errors)
    try:
        for file in _contract_files(path, set()) if is_folder else [path]:
            loaded.add_contracts(Source(file))
        for name in _ACKNOWLEDGED:
            if (file := (path if is_folder else path.parent) / name).exists():
                loaded.add_acknowledgements(Source(file))
    except Located as error:
        raise InvalidInput(str(error)) from None
    except OSError as error:
        raise InvalidInput(f"cannot read {error.filename}: {str(error.strerror).lower()}") from None
    if not loaded.contracts:
        hint = f"; their files are named {', '.join('*' + suffix for suffix in SUFFIXES)}" * is_folder
        raise InvalidInput(f"{shown(path)}: there are no contracts here{hint}")
    return loaded


def _contract_files(folder: File, seen: set[File]) -> Iterator[File]:
    """Links are followed, since a job that is passed over is a job that is not checked."""
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith("."):
            continue
        if not entry.is_dir():
            if entry.name.lower().endswith(SUFFIXES):
                yield entry
        elif entry.name not in _FOREIGN and not any((entry / mark).exists() for mark in _ENVIRONMENT_MARKS):
            yield from _contract_files(entry, seen)


class Loaded:
    """Contracts that know where they were written."""

    def __init__(self) -> None:
        self.contracts: list[Contract] = []
        self.acknowledgements: list[Acknowledgement] = []
        self._origins: dict[str, tuple[Source, Path]] = {}
        self._schemas: dict[str, Source] = {}
        self._bundles: dict[tuple[str, str], Json] = {}

    def locate(self, job: str, place: str = "", path: str | None = None) -> Location | None:
        """The line for a finding's `place` and `path`, or None where there is no such job."""
        if job not in self._origins:
            return None
        return self._locate(self._origins[job], steps_of(place), steps_of(path or ""))

    @contextmanager
    def blaming(self, side: Step) -> Iterator[None]:
        """Give its file and line to an InvalidInput whose place is `side`, a contract's index, and on."""
        try:
            yield
        except InvalidInput as error:
            match error.place:
                case (first, int(index), *steps) if first == side and 0 <= index < len(self.contracts):
                    origin, place = self._origins[self.contracts[index].id], tuple(steps)
                    raise InvalidInput(self._locate(origin, place).blame(error.cause, place)) from None
            raise

    def add_acknowledgements(self, source: Source) -> None:
        for start, entry in source.entries(Acknowledgement):
            with source.blaming(start):
                self.acknowledgements.append(parse(entry, Acknowledgement))

    def add_contracts(self, source: Source) -> None:
        for start, entry in source.entries(Contract):
            try:
                contract = self._inlined(parse(entry, Contract), entry, source.file)
                if first := self.locate(contract.id, "/id"):
                    raise InvalidInput(f"duplicate job id `{contract.id}`; it is at {first} too", ("id",))
            except InvalidInput as error:
                location = self._locate((source, start), error.place)
                raise Located(location.blame(error.cause, error.place)) from None
            self.contracts.append(contract)
            self._origins[contract.id] = source, start

    def _locate(self, origin: tuple[Source, Path], place: Path, path: Path = ()) -> Location:
        source, start = origin
        return Locator(self._schemas).locate(source.file, source.node(start), place, path)

    def _inlined(self, contract: Contract, entry: Json, file: File) -> Contract:
        def inlined(shape: Shape, *place: Step) -> Shape:
            with inside(*place, "schema"):
                return self._bundled(shape, get(entry, (*place, "format")) is not MISSING, file)

        stated = contract.reads if "reads" in entry else ()
        return replace(
            contract,
            input=contract.input and inlined(contract.input, "input"),
            reads=tuple(inlined(shape, "reads", index) for index, shape in enumerate(stated)),
            output=contract.output and inlined(contract.output, "output"),
        )

    def _bundled(self, shape: Shape, states_format: bool, beside: File) -> Shape:
        if isinstance(shape.schema, str) and not states_format:
            shape = replace(
                shape, format=formats.SUFFIXES.get(File(shape.schema).suffix.lower(), shape.format)
            )
        kind = formats.schema_class(shape.format)
        if not (isinstance(shape.schema, str) and kind.is_path(shape.schema)):
            return replace(shape, schema=kind.bundle(shape.schema, beside, self._read))
        if "://" in shape.schema:
            raise InvalidInput("a URL is never fetched: keep a copy of the schema, and give its path")
        if not shape.schema.isprintable():
            raise InvalidInput("text here is the path of a schema file; an inline schema is a mapping")
        # A file that was written on Windows must load in CI too.
        file = beside.parent / shape.schema.replace("\\", "/")
        key = shape.format, os.path.realpath(file)
        if key not in self._bundles:
            self._bundles[key] = kind.bundle(file, beside, self._read)
        return replace(shape, schema=self._bundles[key])

    def _read(self, file: File) -> Json:
        key = os.path.realpath(file)
        if key not in self._schemas:
            self._schemas[key] = Source(file)
        return self._schemas[key].schema()
