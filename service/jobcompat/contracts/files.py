"""Contracts from files and folders, with their schemas inlined."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path as File

from msgspec.structs import replace

from jobcompat import formats
from jobcompat.contracts.model import Acknowledgement, Contract, Shape
from jobcompat.contracts.parser import is_placeholder, parse
from jobcompat.contracts.positions import Locator, steps_of
from jobcompat.contracts.protos import Proto, field_at
from jobcompat.contracts.sources import DISK, Located, Location, Source, Tree
from jobcompat.contracts.unread import UnreadJob
from jobcompat.errors import InvalidInput, inside
from jobcompat.values import MISSING, Json, Path, Step, get

SUFFIXES = (".job.yaml", ".job.yml", ".job.json")
_ACKNOWLEDGED = ("acknowledged.yaml", "acknowledged.yml")
FOREIGN = ("node_modules", "site-packages")
ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


class NoContracts(InvalidInput):
    """A check of nothing would pass."""


class _NewLink(Exception):
    """Fetching a file brought a link, so a path that was resolved before it was there is wrong."""


def load(path: str | os.PathLike[str], tree: Tree = DISK) -> "Loaded":
    """The contracts in a file or below a folder. Raises InvalidInput, as `file:line: cause`."""
    path, loaded = File(path), Loaded(tree)
    tree.gather(path, SUFFIXES)
    is_folder = os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises on some errors)
    try:
        for file in _contract_files(path, set()) if is_folder else [path]:
            loaded.add_contracts(Source(file, tree))
        loaded.add_acknowledgements(path if is_folder else path.parent)
    except Located as error:
        raise InvalidInput(str(error)) from None
    except OSError as error:
        raise InvalidInput(f"cannot read {error.filename}: {str(error.strerror).lower()}") from None
    if not loaded.contracts:
        hint = f"; their files are named {', '.join('*' + end for end in SUFFIXES)}" if is_folder else ""
        raise NoContracts(f"{tree.shown(path)}: there are no contracts here{hint}")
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
                if entry.is_fifo() or entry.is_char_device():
                    raise InvalidInput(f"{entry}: this is a pipe or a device, and no file")
                yield entry
        elif entry.name not in FOREIGN and not any((entry / mark).exists() for mark in ENVIRONMENT_MARKS):
            yield from _contract_files(entry, seen)


def is_walked(folder: File, top: File) -> bool:
    """For source below `top`. A link is followed, unless it leads above itself or back into `top`."""
    if folder.name.startswith(".") or folder.name in FOREIGN:
        return False
    if not folder.is_symlink():
        return True
    target = folder.resolve()
    is_above = any(way.resolve().is_relative_to(target) for way in folder.parents)
    return not is_above and not target.is_relative_to(top.resolve())


class Loaded:
    """Contracts that know where they were written. Those `given` come from no file, and have no line."""

    def __init__(self, tree: Tree = DISK, given: Iterable[Contract] = ()) -> None:
        self._tree = tree
        self.contracts = list(given)
        self.acknowledgements: list[Acknowledgement] = []
        self.acknowledged_in: set[File] = set()
        self.unread: tuple[UnreadJob, ...] = ()
        self.warnings: list[str] = []
        self._origins: dict[str, tuple[Source, Path]] = {}
        self._schemas: dict[str, Source] = {}
        self._bundles: dict[tuple[str, str], Json] = {}

    @property
    def files(self) -> set[File]:
        """Those that hold the contracts."""
        return {source.file for source, _ in self._origins.values()}

    def locate(self, job: str, place: str = "", path: str | None = None) -> Location | None:
        """The line for a finding's `place` and `path`, or None where there is no such job."""
        if job not in self._origins:
            return None
        origin, steps, within = self._origins[job], steps_of(place), steps_of(path or "")
        return self._proto_field(origin, steps, within) or self._locate(origin, steps, within)

    @contextmanager
    def blaming(self, side: Step) -> Iterator[None]:
        """Give its file and line to an InvalidInput whose place is `side`, a contract's index, and on."""
        try:
            yield
        except InvalidInput as error:
            match error.place:
                case (first, int(index), *steps) if first == side and 0 <= index < len(self.contracts):
                    origin, place = self._origins.get(self.contracts[index].id), tuple(steps)
                    if origin:
                        raise InvalidInput(self._locate(origin, place).blame(error.cause, place)) from None
            raise

    def adopt(self, other: "Loaded", jobs: Collection[str]) -> None:
        """Add those of `jobs` that `other` has and this lacks."""
        self._schemas |= other._schemas
        for contract in other.contracts:
            if contract.id in jobs and contract.id not in self._origins:
                self.contracts.append(contract)
                self._origins[contract.id] = other._origins[contract.id]

    def add_acknowledgements(self, folder: File) -> None:
        for file in filter(self._tree.holds, (folder / name for name in _ACKNOWLEDGED)):
            self.acknowledged_in.add(folder.resolve())
            source = Source(file, self._tree)
            for start, entry in source.entries(Acknowledgement):
                # Nobody can mend a past commit, so there such an entry is only void.
                if self._tree is not DISK and isinstance(entry, dict) and is_placeholder(entry.get("reason")):
                    continue
                with source.blaming(start):
                    self.acknowledgements.append(parse(entry, Acknowledgement))

    def add_contracts(self, source: Source) -> None:
        for start, entry in source.entries(Contract):
            try:
                contract = self._inlined(parse(entry, Contract), entry, source.file)
                if first := self.locate(contract.id, "/id"):
                    raise InvalidInput(f"duplicate task id `{contract.id}`; it is at {first} too", ("id",))
            except InvalidInput as error:
                location = self._locate((source, start), error.place)
                raise Located(location.blame(error.cause, error.place)) from None
            self.contracts.append(contract)
            self._origins[contract.id] = source, start

    def _locate(self, origin: tuple[Source, Path], place: Path, path: Path = ()) -> Location:
        source, start = origin
        file, line, _ = Locator(self._schemas).locate(source.file, source.node(start), place, path)
        return self._tree.location(file, line)

    def _proto_field(self, origin: tuple[Source, Path], place: Path, path: Path) -> Location | None:
        source, start = origin
        shape = source.node((*start, *place))
        name, message = shape.text("schema").replace("\\", "/"), shape.text("message")
        if not (path and name.lower().endswith(".proto")):
            return None
        field = field_at(self._protos(source.file.parent / name, source.file), message, path)
        return field and self._tree.location(field.file, field.line)

    def _protos(self, source: Json | File, beside: File) -> list[Proto]:
        """A Protobuf schema and its imports, each from the nearest folder above that has it."""
        home = (source if isinstance(source, File) else beside).resolve()
        protos = [Proto.read(source) if isinstance(source, File) else Proto(home, str(source))]
        seen: set[str] = set()
        for proto in protos:
            for name in set(proto.imports) - seen:
                seen.add(name)
                files = (folder / name for folder in home.parents)
                protos += map(Proto.read, islice(filter(self._tree.holds, files), 1))
        return protos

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
            suffix = File(shape.schema).suffix.lower()
            shape = replace(shape, format=formats.SUFFIXES.get(suffix, shape.format))
        kind = formats.schema_class(shape.format)
        if not (isinstance(shape.schema, str) and kind.is_path(shape.schema)):
            return replace(shape, schema=self._bundle(shape.format, shape.schema, beside))
        if "://" in shape.schema:
            raise InvalidInput("a URL is never fetched: keep a copy of the schema, and give its path")
        if not shape.schema.isprintable():
            raise InvalidInput("text here is the path of a schema file; an inline schema is a mapping")
        # A file that was written on Windows must load in CI too.
        file = beside.parent / shape.schema.replace("\\", "/")
        self._tree.fetch(file)
        key = shape.format, os.path.realpath(file)
        if key not in self._bundles:
            self._bundles[key] = self._bundle(shape.format, file, beside)
        return replace(shape, schema=self._bundles[key])

    def _bundle(self, format: str, source: Json | File, beside: File) -> Json:
        # These two look on the disk for the files that they refer to.
        if format == "avro":
            self._tree.fetch_beside(source if isinstance(source, File) else beside, ".avsc")
        elif format == "protobuf":
            self._protos(source, beside)
        try:
            return formats.schema_class(format).bundle(source, beside, self._read)
        except _NewLink:
            return self._bundle(format, source, beside)

    def _read(self, file: File) -> Json:
        key = os.path.realpath(file)
        if key not in self._schemas:
            source = Source(file, self._tree)
            if self._tree is not DISK and key != os.path.realpath(file):
                raise _NewLink
            self._schemas[key] = source
        return self._schemas[key].schema()
