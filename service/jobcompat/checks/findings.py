"""From notices and the problems of pairs to findings: one for each cause, in the user's words."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from jobcompat.checks.callers import is_picked_by_schedules
from jobcompat.checks.calls.wording import in_their_words
from jobcompat.checks.change import Change, Party, Waiver, Waivers
from jobcompat.checks.guard import FINISH, PUT_BACK, WITH_THE_GUARD, would_put_back
from jobcompat.checks.pairs.problem import Problem
from jobcompat.checks.report import (
    COMMIT,
    PHASES,
    Acknowledged,
    Against,
    Finding,
    app_of,
    or_unset,
    phases_of,
)
from jobcompat.checks.rule import Notice
from jobcompat.checks.rules.rejections import MEND
from jobcompat.contracts.model import ANY_FUNCTION
from jobcompat.values import Path, canonical, digest, pointer

MOST_COUNTS = 1000
OLD_FAULT = "That was so before this change."
_AT_THE_GATE = "Wait until the other versions are no longer live, or take a release that can run beside them."


class Sighting(NamedTuple):
    """A problem, in one pair. One that `is_old` was there before the change."""

    problem: Problem
    writer: Party
    reader: Party
    is_old: bool = False

    @property
    def blocks(self) -> bool:
        sent = self.writer.contract.input
        assumed = sent and sent.assumed and not self.problem.observed
        excused = (self.writer.new and self.reader.lenient) or (assumed and self.reader.age < self.writer.age)
        excused = excused or (assumed and self._misses_a_run)
        return self.problem.outcome is not None and not (excused or self.is_old or self.is_put_back)

    @property
    def _misses_a_run(self) -> bool:
        sides = self.writer.contract, self.reader.contract
        return self.writer.age != self.reader.age and all(map(is_picked_by_schedules, sides))

    @property
    def is_put_back(self) -> bool:
        return self.reader.contract.guarded and would_put_back(self.problem, self.writer, self.reader)


def key_of(job: str, code: str, path: Path, identity: object) -> str:
    return digest([job, code, path, identity])[:12]


def from_notice(job: str, notice: Notice, waivers: Waivers) -> Finding:
    key, rule = key_of(job, notice.rule.code, (), notice.identity), notice.rule
    severity = notice.severity or rule.severity
    keys = [key, *(key_of(job, rule.code, (), identity) for identity in notice.accepted_as)]
    return Finding(
        code=rule.code,
        severity=severity,
        key=key,
        acknowledged=_waived([waiver for each in keys for waiver in waivers.get(each, ())], notice.age),
        message=notice.message,
        help="" if severity == "info" else notice.help or rule.help,
        place=pointer(notice.place),
        witness=or_unset(notice.witness),
        still_counts=notice.counts[:MOST_COUNTS],
        previous_id=notice.previous_id or UNSET,
    )


def from_sightings(change: Change, sightings: Iterable[Sighting]) -> list[Finding]:
    by_key: dict[str, list[Sighting]] = {}
    for sighting in sightings:
        problem = sighting.problem
        key = key_of(change.id, problem.rule.code, problem.path, problem.identity)
        worded = in_their_words(problem, sighting.writer, sighting.reader)
        by_key.setdefault(key, []).append(sighting._replace(problem=worded))
    groups: dict[object, list[Finding]] = {}
    for key, alike in by_key.items():
        finding = _merged(change, key, alike)
        # One edit to a function breaks its calls in many ways at once.
        is_of_a_function = all(s.reader.contract.is_from_source and not s.is_old for s in alike)
        kind = finding.code, finding.severity, finding.acknowledged is None
        groups.setdefault(kind if is_of_a_function else key, []).append(finding)
    return [_bundled(change, parts, by_key) for parts in groups.values()]


def _bundled(change: Change, parts: list[Finding], sightings: dict[str, list[Sighting]]) -> Finding:
    """An acknowledgement of the whole is one of each part."""
    if len(parts) == 1:
        return parts[0]
    keys = tuple(sorted(part.key for part in parts))
    whole = _merged(change, digest(keys)[:12], [each for part in parts for each in sightings[part.key]])
    return replace(whole, parts=keys, acknowledged=parts[0].acknowledged or whole.acknowledged)


def _merged(change: Change, key: str, alike: list[Sighting]) -> Finding:
    blocking = [sighting for sighting in alike if sighting.blocks]
    shown = blocking or alike
    problem, writer, reader, _ = shown[0]
    phases = {phase for s in alike for phase in phases_of(s.writer.new, s.reader.new)}
    parties = [party for s in blocking for party in (s.writer, s.reader)]
    counts = tuple(dict.fromkeys(party.counts for party in parties if party.counts))
    ways = _by_direction(shown)
    is_linked = any(sighting.writer.foreign or sighting.reader.foreign for sighting in shown)
    help = problem.help(writer, reader, len(ways) > 1) if callable(problem.help) else problem.help
    if any(sighting.problem.help == MEND and sighting.writer.new for sighting in shown):
        help = MEND  # No order of releases helps a release whose own calls fail.
    help = _way_out(change, blocking) or help or problem.rule.help
    said = [*map(_sentence, ways), *([OLD_FAULT] if all(s.is_old for s in shown) else [])]
    if all(sighting.is_put_back for sighting in shown):
        said, help = [*said, PUT_BACK], FINISH
    elif blocking and all(would_put_back(s.problem, s.writer, s.reader) for s in blocking):
        help += f" {WITH_THE_GUARD}"
    return Finding(
        code=problem.rule.code,
        severity="error" if blocking else "warning",
        key=key,
        acknowledged=_excused(change.waivers.get(key, ()), shown),
        message=" ".join(said),
        help=help,
        path=pointer(problem.path),
        place=pointer(_place(problem, writer, reader)),
        keyword=problem.keyword or UNSET,
        phases=tuple(phase for phase in PHASES if phase in phases),
        witness=or_unset(problem.witness),
        still_counts=counts[:MOST_COUNTS],
        examples_of=_examples_of([way[0] for way in ways]) if is_linked else UNSET,
    )


def _way_out(change: Change, blocking: list[Sighting]) -> str | None:
    """Where editing the new contract is not the way."""
    if not blocking:
        return None
    if change.submitted is None:
        return _AT_THE_GATE
    if any(not s.writer.new or s.reader.new or s.reader.foreign for s in blocking):
        return None
    newest = max(sighting.reader.age for sighting in blocking)
    ready = (each for each in change.readers if each.age > newest and not (each.new or each.foreign))
    label = next((each.release for each in ready if each.release), None)
    return label and deploy_first(label)


def deploy_first(release: str) -> str:
    return f"Deploy {release} first, and record that as finished: its workers take these jobs."


def _by_direction(sightings: list[Sighting]) -> list[list[Sighting]]:
    """Old jobs on newer workers apart from the other pairs, unless the same is said of both."""
    forward = [s for s in sightings if s.writer.age < s.reader.age]
    others = [s for s in sightings if s.writer.age >= s.reader.age]
    if not forward or not others or forward[0].problem.detail == others[0].problem.detail:
        return [sightings]
    return [forward, others] if forward[0] is sightings[0] else [others, forward]


def _examples_of(quoted: list[Sighting]) -> tuple[str, ...]:
    """A witness takes its values from examples where it can: a contract's own, and those in its schemas."""
    parties = [party for sighting in quoted for party in (sighting.writer, sighting.reader)]
    apps = {p.other_app for p in parties if p.other_app and b'"example' in canonical(p.contract.document())}
    return tuple(sorted(apps))


def _sentence(alike: list[Sighting]) -> str:
    workers, jobs = _named("workers", [s.reader for s in alike]), _named("jobs", [s.writer for s in alike])
    if _is_mutual(alike):
        jobs = "each other's jobs"
    start = alike[0].problem.rule.sentence.format(workers=workers, jobs=jobs)
    said = _latest(alike) if alike[0].reader.contract.is_from_source else alike[:1]
    problems = [sighting.problem for sighting in said]
    details = [problem.detail for problem in problems if not problem.refused_by]
    if unbound := [problem for problem in problems if problem.refused_by]:
        *others, last = dict.fromkeys(problem.detail for problem in unbound)
        causes = f"{', '.join(others)} and {last}" if others else last
        details.insert(0, f"{unbound[0].refused_by} there, as it {causes}")
    return f"{start[0].upper()}{start[1:]}: {'; '.join(dict.fromkeys(details))}."


def _is_mutual(alike: list[Sighting]) -> bool:
    """Whether these are two versions, each with the other's jobs."""
    pairs = {(sighting.writer.label, sighting.reader.label) for sighting in alike}
    return len(pairs) == 2 and all(one != other and (other, one) in pairs for one, other in pairs)


def _latest(sightings: list[Sighting]) -> list[Sighting]:
    """For each place and direction, that of the newest versions."""
    by_age = sorted(sightings, key=lambda sighting: sighting.writer.age + sighting.reader.age)
    latest = {(s.problem.path, s.writer.age < s.reader.age): s for s in by_age}
    return [sighting for sighting in sightings if any(sighting is each for each in latest.values())]


def _excused(waivers: Sequence[Waiver], sightings: list[Sighting]) -> Acknowledged | None:
    """Every pair must be covered, though not each by the same app."""
    covering = [[w for w in waivers if w.covers(s.writer, s.reader)] for s in sightings]
    if not all(covering):
        return None
    waiver = min((found[0] for found in covering), key=waivers.index)
    if not waiver.is_new:
        return waiver.acknowledged
    return replace(waiver.acknowledged, against=tuple(sorted(set(map(_against, sightings)))))


def _against(sighting: Sighting) -> Against:
    if sighting.writer.age == sighting.reader.age:
        return "itself"
    return "workers" if sighting.writer.new else "payloads"


def _waived(waivers: Sequence[Waiver], age: int) -> Acknowledged | None:
    """A notice is about what this app does, so no other can accept it."""
    return next((w.acknowledged for w in waivers if w.giver is None and age <= w.upto), None)


def _place(problem: Problem, writer: Party, reader: Party) -> Path:
    """Where in the new contract to look."""
    shape: Path = ("input",)
    if reader.new and reader.contract.states_reads:
        index = problem.shape if problem.shape is not None or len(reader.contract.reads) > 1 else 0
        shape = ("reads",) if index is None else ("reads", index)
    return (*shape, "intent", problem.fact) if problem.fact and shape != ("reads",) else shape


def _named(what: str, parties: Sequence[Party]) -> str:
    """Such as "new workers", "queued jobs" or "the jobs of versions 1 and 2"."""
    # Workers that know the job only as a function have no version of it.
    by_age = (party.label for party in sorted(parties, key=lambda party: party.age))
    labels = list(dict.fromkeys("previous" if each.startswith(ANY_FUNCTION) else each for each in by_age))
    plain = {"previous": "queued" if what == "jobs" else "old", "next": "new"}
    kinds = " and ".join(plain[label] for label in labels if label in plain)
    phrases = [f"{kinds} {what}"] if kinds else []
    if versions := [label for label in labels if label not in plain]:
        phrases.insert(0, f"the {what} of {versions_named(versions)}")
    return " and ".join(phrases)


def versions_named(labels: Sequence[str]) -> str:
    """The app's own, and then those of other apps."""
    commits = [label.removeprefix(COMMIT) for label in labels if label.startswith(COMMIT)]
    own = [label for label in labels if not app_of(label) and not label.startswith(COMMIT)]
    groups = ("commit", commits), ("version", own), ("version", list(filter(app_of, labels)))
    return " and ".join(_listed(noun, group) for noun, group in groups if group)


def _listed(noun: str, labels: Sequence[str]) -> str:
    *others, last = labels if len(labels) <= 5 else [*labels[:3], f"{len(labels) - 3} others"]
    return f"{noun}s {', '.join(others)} and {last}" if others else f"{noun} {last}"
