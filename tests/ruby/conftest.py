import re
import textwrap

import pytest

from jobcompat.checks import offline
from jobcompat.contracts.parser import parse_contracts
from jobcompat.loading.release import extraction


class App:
    """One release. In `source`, a line `--- path` starts a file, and the first file is app/code.rb."""

    def __init__(self, folder, source):
        self.folder = folder
        text = "--- app/code.rb\n" + textwrap.dedent(source)
        _, *pieces = re.split(r"(?m)^ *--- (\S+)\n", text)
        for name, content in zip(pieces[::2], pieces[1::2], strict=True):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("a", encoding="utf-8") as file:
                file.write(textwrap.dedent(content))
        found = extraction(folder)
        self.contracts, self.remarks = parse_contracts(found.contracts), found.remarks
        self.jobs = {contract.id: contract for contract in self.contracts if not contract.functions}

    def schema(self, id):
        return (self.jobs[id].input or self.jobs[id].reads[0]).schema

    def calls(self, id):
        """Each as its count of positional arguments and its keywords, and `?` where there may be others."""
        schema = self.schema(id)
        counted = ((call["args"], call.get("kwargs", ())) for call in schema.get("calls", ()))
        calls = {" ".join([str(n if isinstance(n, int) else len(n)), *names]) for n, names in counted}
        return calls | ({"?"} if schema.get("otherCalls") or not calls else set())

    def errors_after(self, previous):
        report = offline.compare(previous.contracts, self.contracts)
        return {each.code for job in report.jobs for each in job.findings if each.severity == "error"}


@pytest.fixture
def app(tmp_path_factory):
    return lambda source: App(tmp_path_factory.mktemp("app"), source)


@pytest.fixture
def errors(app):
    """Those of a change. Each `«old→new»` in the source is one thing before it, and the other after."""

    def of(source):
        sides = (re.sub(r"«([^«»]*?)→([^«»]*)»", side, source) for side in (r"\1", r"\2"))
        before, after = map(app, sides)
        assert before.contracts
        return " ".join(sorted(after.errors_after(before)))

    return of
