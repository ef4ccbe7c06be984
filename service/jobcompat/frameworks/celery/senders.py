"""Celery's ways to give a job by its id: `send_task`, signatures, the registry and beat's schedule."""

import ast

from jobcompat.extract.python.analysis.calls import argument, call_of
from jobcompat.extract.python.analysis.classes import is_app
from jobcompat.extract.python.analysis.constants import configured
from jobcompat.extract.python.analysis.containers import entries
from jobcompat.extract.python.analysis.names import last_word, outside, reads, values
from jobcompat.extract.python.analysis.project import Module, enclosing, parent
from jobcompat.extract.python.arguments import ANYTHING, NOTHING, by_name, by_position, joined, packed
from jobcompat.extract.python.call_log import TaskRef
from jobcompat.frameworks.celery.canvas import SIGNATURES, Canvas


class CeleryUsage(Canvas):
    def find_sites_by_name(self) -> None:
        self.senders.read_method(
            "send_task", (0, "name"), lambda c: packed(c, (1, "args"), (2, "kwargs")), self._note_options
        )
        for node in reads(self.project, "signature", "subtask", "Signature"):
            is_apps = isinstance(node, ast.Attribute) and node.attr == "signature" and _is_app(node.value)
            if (is_apps or outside(node) in SIGNATURES) and (call := call_of(node)):
                self.sign_by_id(call, argument(call, 0, "task", "varies"), forms_at=1)
        for node in reads(self.project, "tasks"):
            if isinstance(node, ast.Attribute) and _is_app(node.value):
                match above := parent(node):
                    case ast.Subscript(_, key, ast.Load()):
                        self.look_up(key, above)
                    case ast.Attribute(_, "get") if call := call_of(above):
                        self.look_up(argument(call, 0), call)
        for node in reads(self.project, "current_task"):
            if outside(node) == "celery.current_task":
                own = tuple(task for task in self.log.tasks if task.function in enclosing(node))
                self.follow(node, TaskRef(own) if own else self.senders.guess())
        for entry in map(parent, self.project.mentions("schedule")):
            match entry:
                case ast.Dict():
                    self._schedule(entry)
                case ast.Call(function) if outside(function) == "builtins.dict":
                    self._schedule(entry)

    def _schedule(self, entry: ast.Dict | ast.Call) -> None:
        forms = entries(entry)
        if "task" not in forms[-1].nodes:
            return
        match above := parent(entry):
            case ast.Dict(keys, items):
                label = configured(key) if (key := keys[items.index(entry)]) else None
            case ast.Assign([ast.Subscript(_, key)]):
                label = configured(key)
            case _:
                label = above.arg if isinstance(above, ast.keyword) else None

        def act(ref: TaskRef) -> None:
            for nodes, is_open in forms:
                args, kwargs = by_position(nodes.get("args")), by_name(nodes.get("kwargs"))
                self.log.send(ref, joined(args, kwargs, [ANYTHING if is_open else NOTHING]), entry)
            if not ref.is_guess:
                for task in ref.tasks:
                    task.schedules.append(label if isinstance(label, str) else task.id)

        self.senders.by_id(forms[-1].nodes["task"], entry, act)


def _is_app(node: ast.AST) -> bool:
    is_called_app = last_word(node) == "app" and not any(isinstance(v, Module) for v in values(node))
    return is_called_app or is_app(node, "celery")
