"""Following an argument through variables, and through the app's own methods."""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import takewhile

from jobcompat.extract.ruby.analysis.evaluation import Evaluator
from jobcompat.extract.ruby.analysis.namespaces import Method, Namespace
from jobcompat.extract.ruby.analysis.presence import is_checked
from jobcompat.extract.ruby.analysis.syntax import (
    BLOCKS,
    HANDLERS,
    METHODS,
    SEQUENCES,
    Node,
    call_around,
    is_logged,
    is_on_self,
    text_of,
)
from jobcompat.extract.ruby.analysis.values import Frame, Instance
from jobcompat.extract.ruby.analysis.variables import (
    ASSIGNMENTS,
    Declared,
    is_binding,
    is_parameter,
    occurrences,
    parameters_of,
    precedes_surely,
)
from jobcompat.extract.ruby.body import handovers, lookups
from jobcompat.extract.ruby.body.cases import members_of, names_put_into
from jobcompat.extract.ruby.body.conditions import Certainty, CodeRun, raising_guard, reach_of
from jobcompat.extract.ruby.body.drops import drops_the_job, gives_nothing, predicate_on
from jobcompat.extract.ruby.body.libraries import formatted, passed_to_a_library
from jobcompat.extract.ruby.body.places import takes_off
from jobcompat.extract.ruby.body.reads import Reads
from jobcompat.extract.ruby.body.views import FINE_WITH_NIL, TESTING, Fallback, View
from jobcompat.extract.ruby.body.work import Work
from jobcompat.formats.call.outline import ANY_CASE

_ARITHMETIC = ("+", "-", "*", "/", "<", ">", "<=", ">=")
_MEMOS = ("strong_memoize", "strong_memoize_with")  # These give what their block does.
_DEEPEST = 60
_MOST_STEPS = 5000


class Tracer:
    """`resends` are the calls with which the job sends itself, whose arguments it reads in the same way.

    `texts` and `numbers` are those that its calls pass. Any of the texts may name a method.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        resends: set[Node],
        run: CodeRun | None,
        work: Work,
        texts: Collection[str] = (),
        numbers: Collection[int] = (),
    ) -> None:
        self.evaluator, self.resends, self._run, self._work = evaluator, resends, run, work
        self.texts, self.numbers = texts, numbers
        self.active: set[tuple[Node, object]] = set()
        self._asides: set[Node] = set()
        self._steps: Counter[bool] = Counter()

    def parameter(self, declared: Declared, view: View) -> None:
        self.variable(declared.node, view)
        if (method := view.frame.method) is None:
            return
        positional = [each for each in method.parameters if each.is_positional]
        for call in (each for each in method.supers if each.kind == "super"):
            if declared.is_positional and declared in positional:
                handovers.enter(self, call, view, positional.index(declared), len(positional))
            elif declared.kind.startswith("keyword"):
                handovers.enter(self, call, view, declared.name if declared.kind == "keyword" else None)

    def variable(self, name: Node, view: View) -> None:
        """From where it gets the value, until it surely has another."""
        replacements: list[Node] = []
        for use in (each for each in occurrences(name) if each.start > name.start):
            done = [each for each in replacements if each.end <= use.start]
            if name.parent.kind in ASSIGNMENTS and name.parent.holds(use):
                continue
            if any(precedes_surely(each, use) for each in done):
                continue
            if use.parent.kind == "operator_assignment" and use.role == "left":
                view = lookups.defaulted(self, use.parent.parts[-1], view)
            elif is_binding(use):
                replacements.append(use.parent)
            else:
                self.follow(use, view.at_most(Certainty.UNDER_A_CONDITION) if done else view)
                if use.role == "receiver" and view.reads.places and takes_off(use.parent):
                    view = view.left_by(use.parent)
                elif use.role in ("receiver", "object"):
                    view = lookups.changed_in_place(self, use.parent, view)

    def block(self, block: Node, view: View, place: int = 0) -> None:
        """The value is yielded to it."""
        for declared in parameters_of(block)[place:][:1]:
            self.variable(declared.node, view)
        for use in (*block.names.get("it", ()), *block.names.get("_1", ())):
            if use.enclosing(*BLOCKS) is block and not block["parameters"]:
                self.follow(use, view)

    def unpack(self, names: list[Node], view: View) -> None:
        """The value is a list, whose members get these names."""
        view.reads.is_unpacked([each.text for each in names])
        for count, name in enumerate(takewhile(lambda each: each.kind == "identifier", names), 1):
            member = Reads()
            self.variable(name, view.within(member))
            if count > 1 and member.use.is_sure:
                view.reads.length = max(view.reads.length, count)

    def follow(self, node: Node, view: View) -> None:
        """`node` gives the value."""
        self._steps[bool(self._asides)] += 1
        if is_checked(node):
            view = view._replace(is_present=True, fallback="")
        elif guard := raising_guard(node):
            view.fails_on_nil(guard)
        view.reads.logged.add(is_in_a_log := is_logged(node))
        if is_in_a_log and node.role == "receiver" and _fails_on_nil(node.parent):
            view.fails_on_nil(node.parent)
        if (node, view.reads) in self.active or (is_in_a_log and not _takes_a_needed_key(node.parent)):
            return
        if len(self.active) > _DEEPEST or self._steps[bool(self._asides)] > _MOST_STEPS:
            view.reads.is_handed_on = True
            return
        self.active.add((node, view.reads))
        self._note_a_drop(node, view)
        self._used(node, view)
        self.active.remove((node, view.reads))

    def _note_a_drop(self, node: Node, view: View) -> None:
        """The test may be made here, and asked elsewhere, as that of `def wanted? = h["k"].present?` is."""
        if drops_the_job(node, view, self._work):
            view.drops_the_job()
        elif gives_nothing(node, view):
            for call, there in self._results(view):
                self.derived(call, there, "false")
        if predicate := predicate_on(node, view):
            self.derived(predicate[0], view, predicate[1])

    def derived(self, node: Node, view: View, fallback: Fallback) -> None:
        """`node` gives something that is made of the value, and is `fallback` where that is missing."""
        made = view.instead(fallback)
        self.aside(node, made)
        if made.reads.drops_the_job and (view.fallback or not view.is_present):
            view.drops_the_job()
        view.reads.cases |= made.reads.cases if ANY_CASE in made.reads.cases else set()

    def aside(self, node: Node, view: View) -> None:
        """For a view with reads of its own, by which `follow` could not tell that it goes round.

        Its steps are counted apart, so that they leave the value itself as many.
        """
        if node in self._asides:
            return
        self._asides.add(node)
        if is_parameter(node):
            self.variable(node, view)
        else:
            self.follow(node, view)
        self._asides.remove(node)

    def _used(self, node: Node, view: View) -> None:
        above = node.parent
        if node.role in ("receiver", "object"):
            lookups.called(self, above, view)
        elif lookups.tested(self, node, view):
            return
        elif above.kind in ASSIGNMENTS:
            if above.operator.removesuffix("=") in _ARITHMETIC:
                view.fails_on_nil(above)
            self._assigned(above.parts[0], view)
            self.follow(above, view)
        elif target := _target_of(node):
            self._assigned(target, view)
        elif above.kind == "interpolation":
            view.named_by(names_put_into(self.evaluator, above.parent, view.frame))
            self.derived(above.parent, view, "")
        elif above.kind in BLOCKS and above.parent.name in _MEMOS:
            self.follow(above.parent, view)
        elif above.kind == "in" and (loop := above.parent)["pattern"]:
            self._assigned(loop.parts[0], view.member())
        elif above.kind in METHODS or above.parent.kind == "return":
            for call, there in self._results(view):
                self.follow(call, there)
        elif above.kind in SEQUENCES:
            if node is [each for each in above.parts if each.kind not in HANDLERS][-1]:
                self.follow(above, view)
        elif node.role in ("consequence", "alternative", "body") and above.kind not in BLOCKS:
            self.follow(above, view.at_most(Certainty.UNDER_A_CONDITION))
        elif above.kind not in ("when", *HANDLERS):
            self._passed(node, view)

    def _assigned(self, target: Node, view: View) -> None:
        if target.kind == "identifier":
            self.variable(target, view)
            return
        if target.kind == "left_assignment_list" and not view.reads.places:
            self.unpack(target.parts, view)
        elif target.kind == "left_assignment_list":
            start = 0
            for place, each in enumerate(target.parts):
                if each.kind == "rest_assignment":
                    start = -len(target.parts)
                    if each is target.parts[-1] and each.parts:
                        rest = Reads(places=view.reads.places[place:])
                        self._assigned(each.parts[0], view._replace(reads=rest))
                elif picked := view.picked(start + place, each):
                    self._assigned(each, picked)
            return
        if target.kind == "call":
            view.named_by(members_of(self.evaluator, target, target.name, view.frame))
        is_own = target.kind == "instance_variable" or target.text.startswith("self.")
        owners = [each.namespace for each in view.frame.selves if isinstance(each, Instance)]
        view.reads.is_handed_on |= not (is_own and owners)
        if is_own and owners:
            self.attribute(owners[0], (target.name or target.text).removeprefix("@"), view, target)

    def attribute(self, cls: Namespace, name: str, view: View, target: Node | None = None) -> None:
        """An object keeps the value, by an assignment to `target`."""
        view = view.at_most(Certainty.ALWAYS)
        uses = cls.places_of(f"@{name}")
        if any(use is not target and use.parent.operator == "||=" and use.is_assigned for _, use in uses):
            view = view._replace(is_present=True)
        if any(use is not target and use.is_assigned for _, use in uses):
            view = view.converted()
        if self._run and cls is self._run.cls:
            self._in_code_run(self._run, f"@{name}", view)
            uses = []
        uses += cls.calls_of(name) if any(name in side.readers for side in cls.sides()) else []
        for method, use in uses:
            if not is_binding(use) and not (use.kind == "identifier" and occurrences(use)):
                self.follow(use, self._elsewhere(method, view))

    def _in_code_run(self, run: CodeRun, name: str, view: View) -> None:
        """`name` is that of an instance variable, or of a partial's local."""
        for code, certainty in run.code.items():
            frame = Frame(view.frame.selves, self.evaluator.program.method_around(code))
            inner = view._replace(frame=frame, way=min(view.way, certainty, Certainty.ALWAYS), caller=None)
            is_shared = name.startswith("@") or code.file.path.name.startswith("_")
            for use in (each for each in code.names.get(name, ()) if is_shared and not is_binding(each)):
                self.follow(use, inner)

    def _elsewhere(self, method: Method, view: View) -> View:
        """In another method of the same object."""
        owner = view.frame.selves[0]
        if method is not view.frame.method and isinstance(owner, Instance):
            self.evaluator.program.note(method)
            way = min(view.way, reach_of(owner.namespace, method))
            view = view._replace(frame=Frame([owner], method), way=way, caller=None)
        return view

    def _results(self, view: View) -> Iterator[tuple[Node, View]]:
        """The calls that give what its method returns."""
        method, owner = view.frame.method, view.frame.selves[0]
        if view.caller:
            call, outer = view.caller
            yield call, view.returned(outer, outer.way)
        elif method and isinstance(owner, Instance):
            for caller, call in owner.namespace.calls_of(method.name):
                yield call, self._elsewhere(caller, view)

    def _passed(self, node: Node, view: View) -> None:
        above = node.parent
        if above.kind == "splat_argument" and view.reads.places:
            handovers.splatted(self, above, view)
            return
        if above.kind == "splat_argument" and (spread_in := call_around(above)):
            handovers.unpacked_by(self, spread_in, above, view)
        elif above.kind == "binary" and above.operator in _ARITHMETIC:
            view.fails_on_nil(above)
        elif above.operator == "%" and node.role == "right" and formatted(self, above.parts[0], view):
            return
        elif above.kind == "pair" and above.parent.kind == "hash" and (key := text_of(above.parts[0])):
            is_sent_again = any(each in self.resends for each in node.outwards())
            if not is_sent_again and (node.role == "value" or node.is_shorthand):
                self.aside(above.parent, view.held_in(key))
        argument = above if above.kind in ("pair", "hash_splat_argument") else node
        call = call_around(argument)
        if call is None or argument not in call.arguments:
            view.reads.is_handed_on |= not any(each in self.resends for each in node.outwards())
        elif call in self.resends or passed_to_a_library(self, call, argument, view):
            return
        elif call.kind == "yield" and view.caller and (block := view.caller[0]["block"]):
            outer = view.returned(view.caller[1], view.certainty_at(call))
            self.block(block, outer, call.arguments.index(argument))
        elif call.name == "render" and is_on_self(call) and above.kind == "pair" and self._run:
            self._in_code_run(self._run, text_of(above.parts[0]) or "", view.at_most(view.certainty_at(call)))
            view.reads.is_handed_on = True
        elif above.kind == "hash_splat_argument":
            handovers.enter(self, call, view, None)
        elif above.kind == "pair":
            handovers.enter(self, call, view, text_of(above.parts[0]) or "")
        else:
            plain = [each for each in call.arguments if each.kind not in ("pair", "hash_splat_argument")]
            view.reads.is_handed_on |= any(each.kind == "splat_argument" for each in plain)
            handovers.enter(self, call, view, plain.index(node), len(plain))


def _target_of(value: Node) -> Node | None:
    """Its name in `a, b = x, y`."""
    values, names = value.parent, value.parent.parent.parts[0]
    if (values.kind, names.kind) != ("right_assignment_list", "left_assignment_list"):
        return None
    is_plain = not any(
        each.kind in ("splat_argument", "rest_assignment") for each in (*names.parts, *values.parts)
    )
    return dict(zip(values.parts, names.parts, strict=False)).get(value) if is_plain else None


def _fails_on_nil(call: Node) -> bool:
    return call.operator != "&." and call.name not in (*FINE_WITH_NIL, *TESTING)


def _takes_a_needed_key(call: Node) -> bool:
    """Even a line that only logs a key can fail without it."""
    if call.name == "[]" and call.role in ("receiver", "object"):
        return _fails_on_nil(call.parent)
    return call.name == "fetch"
