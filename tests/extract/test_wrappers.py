"""The calls that a task takes behind a wrapper, held against Python's own binding."""

import itertools
import random

SOURCE = """
import functools
def own(fn):
    @functools.wraps(fn)
    def wrapper({wrapper}): return fn({passed})
    return wrapper
{task}
@own
def job({function}): ...
"""
CALLS = [(n, keys) for n in range(4) for size in range(3) for keys in itertools.combinations("abt", size)]
LINES = [f"job.delay({', '.join([*'1' * n, *(f'{key}=1' for key in keys)])})" for n, keys in CALLS]


def written(names, chance):
    required = chance.randint(0, len(names))
    return [*names[:required], *(f"{name}=0" for name in names[required:])]


def a_task(chance, names, passed):
    rest = [each for each in ("*args", "**kwargs") if chance.random() < 0.5]
    parts = [*written(names, chance), *rest], [*passed, *rest], written("abc"[: chance.randint(0, 3)], chance)
    return dict(zip(("wrapper", "passed", "function"), map(", ".join, parts), strict=True))


def run_by_python(task):
    scope = {}
    exec(SOURCE.format(task="", **task), scope)
    for count, keywords in CALLS:
        try:
            scope["job"](*range(count), **dict.fromkeys(keywords))
        except TypeError:
            continue
        yield count, keywords


def taken_by_jobcompat(app, task):
    found = app(SOURCE.format(task="@app.task", **task) + "\n".join(LINES))
    first = (found.folder / "shop/tasks.py").read_text().count("\n") - len(LINES) + 2
    refused = {remark.location.line - first for remark in found.remarks}
    return {call for index, call in enumerate(CALLS) if index not in refused}


def test_a_call_that_is_taken_runs(app):
    chance, taken, missed = random.Random(1), 0, 0
    for _ in range(120):
        passed = list("ab"[: chance.randint(0, 2)])
        names = list(passed)
        if chance.random() < 0.5:
            names.insert(chance.randint(0, len(names)), "t")
        task = a_task(chance, names, passed)
        # A wrapper that can never call its function fails in any release.
        if real := set(run_by_python(task)):
            own = taken_by_jobcompat(app, task)
            assert own <= real, task
            taken, missed = taken + len(own), missed + len(real - own)
    assert missed < taken / 5


def test_names_that_cross_still_give_a_signature(app):
    chance = random.Random(2)
    for _ in range(60):
        names = chance.sample("abc", chance.randint(1, 3))
        task = a_task(chance, names, [name for name in names if chance.random() < 0.7])
        assert app(SOURCE.format(task="@app.task", **task)).schema("job")["traced"]
