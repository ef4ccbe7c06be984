"""Parsing Python up to 3.14 on any interpreter that jobcompat runs on.

What `ast` refuses is respelled in the syntax of 3.11, line for line, and given to `ast` again.
"""

import ast
import re
import threading
import warnings
from dataclasses import dataclass
from keyword import iskeyword

# The filters of `warnings` are the whole process's, and two threads would restore each other's.
_QUIET = threading.Lock()
_TOKEN = re.compile(
    r"""
      \#[^\n]* | \\\n
    | (?P<prefix>\b[rRbBuUfFtT]{1,2})? (?P<quote>'''|\"\"\"|'|")
    | (?P<generic>\b(?:def|class)[ \t]+\w+[ \t]*) (?=\[)
    | \btype[ \t]+ (?P<alias>(?!(?:in|is|if|or|and|not)\b)\w+[ \t]*) (?=[\[=])
    | (?P<handler>\bexcept\b(?:[ \t]*\*)?) (?![ \t]*:)
    | (?P<opening>[(\[{]) | (?P<closing>[)\]}]) | (?P<stop>:|!(?!=)|=(?=\s*[}:!])|\bas\b)
    """,
    re.VERBOSE,
)


def parse(text: str) -> ast.Module:
    """Raises SyntaxError."""
    with _QUIET, warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(text)
        except SyntaxError:
            return ast.parse(respelled(text))


def respelled(text: str) -> str:
    return _Respeller(text).code()


@dataclass
class _Respeller:
    text: str
    at: int = 0

    def code(self, until: tuple[str, ...] = ()) -> str:
        """Up to the first of `until` that is outside all brackets."""
        parts, depth = [], 0
        while token := _TOKEN.search(self.text, self.at):
            parts.append(self.text[self.at : token.start()])
            if depth == 0 and token[0] in until:
                self.at = token.start()
                return "".join(parts)
            self.at = token.end()
            depth += {"opening": 1, "closing": -1}.get(token.lastgroup or "", 0)
            parts.append(self._token(token))
        parts.append(self.text[self.at :])
        self.at = len(self.text)
        return "".join(parts)

    def _token(self, token: re.Match[str]) -> str:
        if token["quote"]:
            return self._string(token["prefix"] or "", token["quote"])
        if name := token["generic"] or token["alias"]:
            return name + self._type_parameters()
        if token["handler"]:
            return f"{token[0]} ({self.code((':', 'as'))}) "
        return token[0]

    def _type_parameters(self) -> str:
        """Only their line ends are kept."""
        if not self._take(r"\["):
            return ""
        lines = self.code(("]",)).count("\n")
        self._take(r"\]")
        return " \\\n" * lines

    def _string(self, prefix: str, quote: str) -> str:
        if set(prefix.lower()) & {"f", "t"}:
            return self._formatted("r" in prefix.lower(), quote)
        return prefix + quote + self._take(rf"(?:[^\\{quote[0]}]+|\\.|(?!{quote}).)*+(?:{quote})?")

    def _formatted(self, is_raw: bool, quote: str) -> str:
        """Where 3.11 cannot read it, it becomes an unknown text with the same fields."""
        start, fields = self.at, []
        escape = r"\\[^{}]?" if is_raw else r"\\N\{[^}]*\}|\\[^{}]?"
        while True:
            self._take(rf"(?:{escape}|\{{\{{|(?!{quote})[^{{])*+")
            if not self._take(r"\{"):
                break
            fields += self._field()
        self._take(quote)
        same = ("rf" if is_raw else "f") + quote + self.text[start : self.at]
        if _parses(same):
            return same
        lines = "\n" * same.count("\n")
        # The space keeps these quotes apart from those of a text before it.
        return f' f"""{{...}}{"".join(map(_kept, fields))}{lines}""" '

    def _field(self) -> list[str]:
        fields = [self.code(("}", ":", "!", "="))]
        while self._take(r"[^{}]*\{"):
            fields += self._field()
        self._take(r"[^}]*\}")
        return fields

    def _take(self, pattern: str) -> str:
        found = re.compile(pattern, re.DOTALL).match(self.text, self.at)
        self.at = found.end() if found else self.at
        return found[0] if found else ""


def _kept(field: str) -> str:
    """A field that no quotes can hold is replaced by an unknown function of the names in it."""
    if "\n" not in field and _parses(f'f"""{{({field})}}"""'):
        return f"{{({field})}}"
    names = re.findall(r"(?<![\w.])[^\W\d]\w*(?:\.[^\W\d]\w*)*", field)
    return f"{{unknown({', '.join(name for name in names if not any(map(iskeyword, name.split('.'))))})}}"


def _parses(text: str) -> bool:
    try:
        ast.parse(text)
    except SyntaxError:
        return False
    return True
