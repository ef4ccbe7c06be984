import json
import shutil
import subprocess
from pathlib import Path

import pytest

from jobcompat.checks import offline
from jobcompat.loading.advice import advised
from jobcompat.loading.readers import Readers
from jobcompat.loading.release import read
from marked_edits import NEW, OLD, side_of

MODULES = Path(__file__).with_name("node_modules")


class App:
    def __init__(self, folder, files, readers):
        self.folder = folder
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        self.release = read(folder, readers=readers)
        self.remarks = self.release.extraction.remarks
        self.jobs = {contract.id: contract for contract in self.release.contracts}

    def schema(self, id):
        return (self.jobs[id].input or self.jobs[id].reads[0]).schema

    def sent(self, id):
        return [call["args"][0] for call in self.schema(id)["calls"]]

    def errors_after(self, previous):
        report = offline.compare(previous.release.contracts, self.release.contracts, "mixed")
        report = advised(report, self.release, previous.release)
        return [finding for job in report.jobs for finding in job.findings if finding.severity == "error"]

    def run(self, script, *arguments):
        """What a script of the app's prints, with the real libraries."""
        (self.folder / "node_modules").symlink_to(MODULES)
        done = subprocess.run(["node", script, *arguments], cwd=self.folder, capture_output=True, timeout=120)
        assert done.returncode == 0, done.stderr.decode()
        return json.loads(done.stdout)


@pytest.fixture(scope="module")
def compiler():
    if not shutil.which("node") or not (MODULES / "typescript").is_dir():
        pytest.skip("TypeScript is not installed: with Node and npm, `make test` does that")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JOBCOMPAT_TYPESCRIPT", str(MODULES / "typescript"))
        yield MODULES / "typescript"


@pytest.fixture(scope="module")
def app(compiler, tmp_path_factory):
    readers = Readers()
    return lambda files: App(tmp_path_factory.mktemp("app"), files, readers)


@pytest.fixture(scope="module")
def errors(app):
    """The codes of the errors for a change to these files, in which `«old¦new»` marks what differs."""

    def of(files):
        old, new = (app({name: side_of(text, side) for name, text in files.items()}) for side in (OLD, NEW))
        return {finding.code for finding in new.errors_after(old)}

    return of
