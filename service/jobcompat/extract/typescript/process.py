"""The Node process that runs the scripts in `node/`. It keeps the files that it has parsed."""

import os
import shutil
import subprocess
import tempfile
import weakref
from contextlib import ExitStack, suppress
from pathlib import Path as File
from typing import TypeVar

import msgspec

from jobcompat.errors import InvalidInput
from jobcompat.extract.typescript import compiler
from jobcompat.values import Json

T = TypeVar("T")
_MAIN = File(__file__).with_name("node") / "main.mjs"


class _Reply(msgspec.Struct):
    answer: msgspec.Raw = msgspec.Raw(b"null")
    error: str = ""


class NodeProcess:
    def __init__(self) -> None:
        """Raises InvalidInput."""
        if not (node := shutil.which("node")):
            raise InvalidInput(
                "this app has tasks in TypeScript or JavaScript, and reading them needs Node 18 or later, "
                "which is not on the PATH. Install it, or name those folders in the setting `exclude`"
            )
        command = [node, str(_MAIN), str(compiler.library())]
        # These could make Node load the project's code, such as a tracer.
        variables = {
            name: value for name, value in os.environ.items() if name not in ("NODE_OPTIONS", "NODE_PATH")
        }
        resources = ExitStack()
        self._errors = resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors, env=variables
        )
        resources.callback(_stop, self._process)
        weakref.finalize(self, resources.close)
        if (version := self.ask("version", str)) != compiler.VERSION:
            raise InvalidInput(
                f"{compiler.VARIABLE} has TypeScript {version}, and must have {compiler.VERSION}"
            )

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def ask(self, question: str, kind: type[T], **arguments: Json) -> T:
        """Raises InvalidInput."""
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):
            self._process.stdin.write(msgspec.json.encode({"ask": question, **arguments}) + b"\n")
            self._process.stdin.flush()
        if not (line := self._process.stdout.readline()).endswith(b"\n"):
            status = self._process.wait()
            self._errors.seek(0)
            said = [
                each for each in self._errors.read().decode(errors="replace").splitlines() if "rror" in each
            ]
            raise InvalidInput(f"Node ended with status {status} while it read the app. {' '.join(said[:1])}")
        reply = msgspec.json.decode(line, type=_Reply)
        if reply.error:
            raise InvalidInput(f"cannot read the app's TypeScript: {reply.error}")
        return msgspec.json.decode(reply.answer, type=kind)


def _stop(process: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), process:
        process.kill()
