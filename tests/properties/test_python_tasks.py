"""Verdicts on source, against jobs that go through the real serialisers into the other release's function."""

import enum
import itertools
import os
import random
import sys
import types
import typing
from contextlib import contextmanager, suppress

import dramatiq
import pytest
from dramatiq.brokers.stub import StubBroker
from kombu import serialization

from jobcompat.checks import offline
from jobcompat.contracts.parser import parse_contracts
from jobcompat.loading.release import extraction
from properties.python_tasks import VALUES, edited, release

SEEDS = range(int(os.environ.get("JOBCOMPAT_TEST_EDITS", "150")))
MODULE = "generated_tasks"


class Running:
    """A release, imported."""

    def __init__(self, spec):
        self.spec, self.module = spec, types.ModuleType(MODULE)
        dramatiq.set_broker(StubBroker())
        with self.imported():
            exec(spec.source(), vars(self.module))

    @contextmanager
    def imported(self):
        sys.modules[MODULE] = self.module
        try:
            yield
        finally:
            del sys.modules[MODULE]

    def jobs(self):
        """Each that it can send and run itself, with what its own workers read in it."""
        for texts in itertools.product(*(VALUES[member.annotation] for member in self.spec.members)):
            names = (member.name for member in self.spec.members)
            values = {name: eval(text, vars(self.module)) for name, text in zip(names, texts, strict=True)}
            with suppress(Exception):
                message = self.send(values)
                yield message, self.run(message)

    def send(self, values):
        if self.spec.shape == "model" and "alias_generator" in self.spec.option:
            values = {self.module.to_camel(name): value for name, value in values.items()}
        task, calls = self.module.job, []
        task.send = task.delay = lambda *args, **kwargs: calls.append((args, kwargs))
        with self.imported():
            self.module.run(values)
            ((args, kwargs),) = calls
            if self.spec.serialiser == "dramatiq":
                return task.message(*args, **kwargs).encode()
            return serialization.dumps((args, kwargs), task.serializer)

    def run(self, message):
        with self.imported():
            if self.spec.serialiser == "dramatiq":
                decoded = dramatiq.Message.decode(message)
                read = self.module.job.fn(*decoded.args, **decoded.kwargs)
            else:
                content_type, encoding, body = message
                accept = serialization.prepare_accept_content(self.module.app.conf.accept_content)
                args, kwargs = serialization.loads(body, content_type, encoding, accept=accept)
                read = self.module.job.run(*args, **kwargs)
        if self.spec.shape in ("parameters", "record") or self.spec.dump == "whole":
            return {m.name: self._taken(read[m.name], m.annotation) for m in self.spec.members}
        return read

    def _taken(self, value, annotation):
        """Nothing parsed it, so use it as a body would that trusts the annotation."""
        if self.spec.shape in ("keys", "struct"):
            return value
        kind = eval(annotation, vars(self.module))
        if annotation == "Grade":
            return kind(value)
        if annotation == "Size":
            return value if hasattr(value, "width") else kind(*value)
        if annotation in ("str", "bytes", "UUID", "Decimal", "date", "datetime", "int", "int | None"):
            assert isinstance(value, kind), f"{value!r} is no {annotation}"
        elif typing.get_origin(kind) is typing.Literal:
            assert value in typing.get_args(kind)
        return value


def meaning(value):
    return value.name if isinstance(value, enum.Enum) else getattr(value, "width", None)


def refutation(writer, reader):
    for message, meant in writer.jobs():
        try:
            read = reader.run(message)
        except Exception as error:
            return f"{message} raises {error!r}"
        for name in meant.keys() & read.keys():
            meanings = {meaning(meant[name]), meaning(read[name])} - {None}
            if len(meanings) > 1:
                return f"{message} means {meant}, and is read as {read}"
    return None


def contracts(spec, folder):
    folder.mkdir(exist_ok=True)
    (folder / f"{MODULE}.py").write_text(spec.source(), encoding="utf-8")
    return parse_contracts(extraction(folder).contracts)


@pytest.mark.filterwarnings("ignore")
def test_no_job_refutes_a_yes(tmp_path, monkeypatch):
    monkeypatch.setattr(dramatiq.broker, "global_broker", None)
    tried, passed, refuted = 0, 0, []
    for seed in SEEDS:
        rng = random.Random(seed)
        old = release(rng)
        new = edited(rng, old)
        before, after = Running(old), Running(new)
        if not any(before.jobs()) or not any(after.jobs()):
            continue
        rollout = rng.choice(["mixed", "workers-first"])
        report = offline.compare(contracts(old, tmp_path / "old"), contracts(new, tmp_path / "new"), rollout)
        tried += 1
        if report.verdict == "compatible":
            passed += 1
            if why := refutation(before, after) or (rollout == "mixed" and refutation(after, before)):
                refuted.append(f"seed {seed}, {rollout}: {why}\n  {old}\n  {new}")
    print(f"{passed} of {tried} edits are compatible")
    assert not refuted, "\n".join(refuted)
    assert tried > len(SEEDS) / 2
    assert passed > tried / 4
