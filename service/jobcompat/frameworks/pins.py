"""How a renamed or moved task keeps the id that its queued jobs have."""

import json

from jobcompat.contracts.model import Contract
from jobcompat.frameworks import FRAMEWORKS
from jobcompat.frameworks.base import Framework


def framework_of(contract: Contract) -> Framework | None:
    """Each serialiser has its framework's name before it."""
    accepted = (
        name for shape in contract.reads if shape.format == "call" for name in shape.schema.get("accepts", ())
    )
    return FRAMEWORKS.get(next(accepted, "").partition(":")[0])


def pinning(framework: Framework, id: str) -> str:
    module, _, name = id.rpartition(".")
    is_a_method = framework.method_pinning and ("#" in id or "." in id)
    template = framework.method_pinning if is_a_method else framework.pinning
    code = template.format(id=json.dumps(id), name=json.dumps(name), module=module, function=name)
    may_have_one = framework.has_namespaces and ":" in id
    return f"{code}, less any namespace that its blueprint puts before it" if may_have_one else code


def pin_for(old: Contract, new: Contract) -> str | None:
    """What to type so that the task of `new` has the id of `old`. None where no keyword does that."""
    framework = framework_of(new)
    if not framework or not (framework.pinning and framework.can_pin) or framework is not framework_of(old):
        return None
    if framework.id_has_module and old.id.rpartition(".")[0] != new.id.rpartition(".")[0]:
        return None
    return pinning(framework, old.id)
