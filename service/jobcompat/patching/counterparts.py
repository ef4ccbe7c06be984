"""What stood in a statement's place in the previous release."""

import ast
from difflib import SequenceMatcher

from jobcompat.patching.source_file import SourceFile

_ALIKE = 0.6


def replaced_by(statement: ast.stmt, file: SourceFile, source: SourceFile) -> list[ast.stmt]:
    """Empty where it is an addition, or where that cannot be told."""
    path = [node for node in file.around(statement) if not isinstance(node, ast.Module)][::-1]
    old: ast.AST = source.tree
    for node in path:
        field, block = next(
            (name, value)
            for name, value in ast.iter_fields(file.parent(node))
            if isinstance(value, list) and node in value
        )
        earlier = getattr(old, field, [])
        if node is statement:
            return _in_its_place(statement, block, earlier)
        alike, own = ([each for each in side if _head(each) == _head(node)] for side in (earlier, block))
        if len(alike) != len(own):
            break
        old = alike[own.index(node)]
    return []


def _head(node: ast.AST) -> list[object]:
    """What a block is known by."""
    parts = (getattr(node, name, None) for name in ("name", "test", "iter", "subject", "pattern"))
    return [type(node), *(ast.dump(part) if isinstance(part, ast.AST) else part for part in parts)]


def _in_its_place(statement: ast.stmt, block: list[ast.stmt], earlier: list[ast.stmt]) -> list[ast.stmt]:
    index = block.index(statement)
    matcher = SequenceMatcher(None, [*map(ast.dump, earlier)], [*map(ast.dump, block)], autojunk=False)
    for tag, start, stop, new_start, new_stop in matcher.get_opcodes():
        if tag == "replace" and new_start <= index < new_stop:
            if new_stop - new_start == 1:
                return earlier[start:stop]
            # Among several changes, two statements belong together if each is most like the other.
            best = max(earlier[start:stop], key=lambda each: _likeness(each, statement))
            back = max(block[new_start:new_stop], key=lambda each: _likeness(best, each))
            return [best] if back is statement and _likeness(best, statement) >= _ALIKE else []
    return []


def _likeness(old: ast.stmt, new: ast.stmt) -> float:
    return SequenceMatcher(None, ast.unparse(old), ast.unparse(new), autojunk=False).ratio()
