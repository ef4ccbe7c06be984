"""What to call a function of the app's in the settings."""

import ast

from jobcompat.extract.python.analysis.names import dotted, resolved
from jobcompat.extract.python.analysis.project import Function, module_of


def public_name(definition: Function | ast.ClassDef) -> str | None:
    """From the outermost package that hands it out: that name outlasts a move within the package."""
    module = module_of(definition)
    steps = module.name.split(".")
    names = (".".join([*steps[:end], definition.name]) for end in range(1, len(steps) + 1))
    found = (name for name in (*names, dotted(definition)) if resolved(module.project, name) == [definition])
    return next(found, None)
