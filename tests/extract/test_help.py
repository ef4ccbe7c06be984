"""A finding on source says what really happens, and its help names the edit that is needed."""

import pytest

from jobcompat.checks import offline
from jobcompat.loading.advice import advised
from jobcompat.loading.release import new_release

MEND = "Mend the call or the function, so that they fit."
FAILS, UNCHECKED = "Celery marks such a job as failed", "Nothing enforces an annotation"


@pytest.fixture
def errors(app):
    def between(old, new):
        old, new = app(old), app(new)
        report = offline.compare(old.contracts, new.contracts)
        (job,) = advised(report, new_release(new.folder), new_release(old.folder)).jobs
        return [finding for finding in job.findings if finding.severity == "error"]

    return between


def task(parameters, arguments, options="", body="..."):
    return f"@shared_task({options})\ndef job({parameters}): {body}\ndef view(o, p): job.delay({arguments})\n"


def test_an_option_given_as_an_argument_is_sent_to_the_right_method(errors):
    (finding,) = errors(task("pk", "o"), task("pk", "o, countdown=5"))
    assert finding.help == (
        f"{MEND} If `countdown` is meant as Celery's option, write "
        "`job.apply_async(args, kwargs, countdown=…)`."
    )


def test_dramatiq_has_options_and_a_method_of_its_own(errors):
    source = "@dramatiq.actor\ndef job(pk): ...\njob.send(1{})"
    (finding,) = errors(source.format(""), source.format(", delay=5"))
    assert finding.help.endswith("write `job.send_with_options(args=…, kwargs=…, delay=…)`.")


@pytest.mark.parametrize(
    "new", [task("pk", "o, sugar=5"), task("pk, sugar", "o"), task("pk, eta", "o, eta=1, sugar=5")]
)
def test_a_call_that_does_not_fit_its_own_release_is_to_be_mended(errors, new):
    assert [finding.help for finding in errors(task("pk", "o"), new)] == [MEND]


def test_a_release_that_fits_itself_is_told_the_order(errors):
    (finding,) = errors(task("pk", "o"), task("pk, countdown", "o, countdown=5"))
    assert finding.help.startswith("First release `def job(pk, countdown=None)`")


def test_bind_without_self(errors):
    (finding,) = errors(task("order_id", "o"), task("order_id", "o", "bind=True"))
    assert finding.help == (
        "Mend the function: with `bind=True`, its first parameter gets the task itself, and that is now "
        "`order_id`. Put `self` before it."
    )


def test_self_without_bind(errors):
    found = errors(task("self, order_id", "o", "bind=True"), task("self, order_id", "o"))
    assert {finding.code for finding in found} == {"PAYLOAD_REJECTED", "INTENT_CHANGED"}
    assert {finding.help for finding in found} == {
        "Mend the function: without `bind=True`, nothing fills `self`. Drop it, or add `bind=True`."
    }


@pytest.mark.parametrize("first", ["self", "task"])
def test_a_bound_task_may_have_another_fault(errors, first):
    old, new = (task(f"{first}, pk", arguments, "bind=True") for arguments in ("o", "o, p"))
    assert [finding.help for finding in errors(old, new)] == [MEND]


@pytest.mark.parametrize(
    ("keys", "body", "said"),
    [
        ("a: int; b: int", "...", UNCHECKED),
        ("a: int; b: int", "print(cup['a'], cup.get('b'))", UNCHECKED),
        ("a: int; b: int", "print(cup['a'], cup['b'])", FAILS),
        ("a: str", "print(cup['a'])", UNCHECKED),
    ],
)
def test_a_typed_dict_fails_a_job_only_through_the_body(errors, keys, body, said):
    old = "class Cup(TypedDict): a: int\n" + task("cup: Cup", "o", body="print(cup['a'])")
    new = f"class Cup(TypedDict): {keys}\n" + task("cup: Cup", "o", body=body)
    (message,) = (finding.message for finding in errors(old, new) if finding.code == "PAYLOAD_REJECTED")
    assert [each for each in (FAILS, UNCHECKED) if each in message] == [said]


def test_the_old_body_fails_the_new_jobs(errors):
    old = "class Cup(TypedDict): a: int; b: int\n" + task("cup: Cup", "o", body="print(cup['b'])")
    new = "class Cup(TypedDict): a: int\n" + task("cup: Cup", "o")
    assert FAILS in errors(old, new)[0].message


@pytest.mark.parametrize(
    ("old", "new", "passed"),
    [
        ("o.total + 1", "o[p]", "different values for the two"),
        ("o.id", "o.email", "an object's `id` for the one and an object's `email` for the other"),
        ("total()", "count()", "`total()` for the one and `count()` for the other"),
    ],
)
def test_what_callers_pass_is_said_only_where_a_person_would_know_it(errors, old, new, passed):
    (finding,) = errors(task("a", old), task("b", new))
    assert f"argument 1 is written as `a` and read as `b`, and callers pass {passed}." in finding.message


def test_the_words_for_what_callers_pass_are_no_part_of_the_key(errors):
    (finding,) = errors(task("a", "o.total + 1"), task("b", "o[p]"))
    assert finding.key == "73ab07b029a9"


def test_a_changed_validator_is_one_sentence_for_both_directions(errors):
    source = "import pydantic\nclass Cup(BaseModel):\n a: int\n @pydantic.field_validator('a')\n"
    source += " def up(cls, v): return v\n" + task("cup: Cup", "o", "pydantic=True")
    (finding,) = errors(source, source.replace("return v", "return v + 1"))
    assert finding.message.startswith(
        "It is not proved that old and new workers can read each other's jobs: the code that handles `cup.a` "
        "differs, as its fingerprints show: `up #"
    )
    assert finding.message.count("It is not proved") == 1


def test_both_sides_are_named_once(errors):
    (finding,) = errors(task("pk", "o"), task("pk", "o, sugar=5"))
    assert finding.message.startswith("Old and new workers reject new jobs: ")


def test_the_signature_in_the_help_keeps_what_the_worker_passes(errors):
    def bound(parameters, arguments):
        return f"@app.task(bind=True)\ndef job(self, {parameters}): ...\njob.delay({arguments})"

    (finding,) = errors(bound("pk", "1"), bound("pk, sugar", "1, 2"))
    assert finding.help.startswith("First release `def job(self, pk, sugar=None)`")
