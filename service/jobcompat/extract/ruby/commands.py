"""The commands that start workers in production, from the Procfile and from YAML."""

import re
from collections.abc import Iterator
from itertools import pairwise

from jobcompat.extract.ruby.analysis.values import Array, Hash, Value
from jobcompat.extract.ruby.deployment import Deployment
from jobcompat.extract.ruby.files import procfile_lines

_FOR_ANOTHER_ENVIRONMENT = re.compile(r"(?:^|[._-])(?:dev|development|test|ci|staging)[._-]")
_KEYS = ("cmd", "command", "args")


def commands_of(deployment: Deployment, program: str) -> list[list[str]]:
    """The words after the program's name in each. One that ERB rules out is left out."""
    texts, files = [f"exec {each}" for each in procfile_lines(deployment.program.folder)], deployment.files
    for file, data in files.paths.items():
        if re.search(program, data.decode()) and not _FOR_ANOTHER_ENVIRONMENT.search(file.name):
            found = [text for each in files.documents(file) for text in _texts(deployment, each)]
            # A template of another language need not parse.
            texts += found or [line.partition("#")[0] for line in data.decode().splitlines()]
    start = re.compile(rf"(?:(?:exec|cmd:|command:) +|bin/|\b(?=\w+ +-)){program}(?= |$)([^&|]*)")
    lines = (line for text in texts for line in text.replace("\\\n", " ").splitlines())
    return [_words(found[1]) for line in lines for found in start.finditer(line)]


def values_of(words: list[str], *flags: str) -> list[str]:
    """As in `-q low`, `-qlow` and `--queue=low`."""
    found = [value for word, value in pairwise(words) if word in flags]
    starts = [f"{flag}=" if flag.startswith("--") else flag for flag in flags]
    found += (word.removeprefix(each) for word in words for each in starts if word.startswith(each))
    return list(filter(None, found))


def is_computed(word: str) -> bool:
    return any(mark in word for mark in ("$", "<%", "{", "*"))


def may_have_other_flags(words: list[str]) -> bool:
    """As by `$OPTIONS`, where that is no flag's value."""
    return any(is_computed(word) and "-" not in (last[:1], word[0]) for last, word in pairwise(["", *words]))


def _words(text: str) -> list[str]:
    words = re.findall(r"""(?:"[^"]*"|'[^']*'|\{[^{}]*\}|\S)+""", text)
    return [re.sub(r"""["']""", "", each) for each in words]


def _texts(deployment: Deployment, value: Value) -> Iterator[str]:
    """Each text in it. A command may be a list of words, which `args` goes on with."""
    if isinstance(value, Array):
        yield from (text for each in value.members for text in _texts(deployment, each))
    elif isinstance(value, Hash):
        parts = [each for key in _KEYS for each in value.get(key)]
        if any(isinstance(each, Array) for each in parts):
            yield " ".join(["exec", *(text for each in parts for text in _texts(deployment, each))])
        else:
            yield from (f"exec {text}" for each in parts for text in _texts(deployment, each))
        others = (
            each for key, entry in value.entries.items() if key.value not in _KEYS for each in entry.values
        )
        yield from (text for each in others for text in _texts(deployment, each))
    else:
        yield deployment.piece(value)
