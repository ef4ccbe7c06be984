"""What teams do every week: tasks come, lose their callers and go, and old faults stay."""

import pytest

from jobcompat.checks import offline
from jobcompat.contracts.model import Acknowledgement
from jobcompat.loading.advice import advised
from jobcompat.loading.release import new_release

OTHER = "@shared_task\ndef other(): ...\nother.delay()\n"
TASK = OTHER + "@shared_task\ndef job(cup=0): ...\n"
BEAT = "app.conf.beat_schedule = {'n': {'task': 'shop.tasks.job', 'schedule': 60}}\n"
DATABASE = "INSTALLED_APPS = ['shop', 'django_celery_beat']\n"
RELAY = "def relay(row): app.send_task(row.name, row.args)\n"
ACTOR = "@dramatiq.actor\ndef other(): ...\nother.send()\n"


def findings(old, new, rollout="mixed"):
    return [finding for finding in new.findings_after(old, rollout) if finding.severity != "info"]


def severity(code, found):
    return next((finding.severity for finding in found if finding.code == code), None)


@pytest.mark.parametrize(
    ("use", "callers", "added", "removed", "help"),
    [
        ("job.delay()", None, "error", "error", "Remove the calls"),
        ("", "none", None, "error", "No caller is in sight"),
        ("job(1)", "inline", None, None, ""),
        ("job.run(1); job.apply(); job.s(1).apply()", "inline", None, None, ""),
        ("job(1); job.delay()", None, "error", "error", "Remove the calls"),
        (BEAT, "schedule", "warning", "warning", "If that run matters"),
        ("app.add_periodic_task(60, job.s())", "schedule", "warning", "warning", "If that run matters"),
        (BEAT + "job.delay()", None, "error", "error", "Remove the calls"),
        (BEAT + DATABASE, "schedule", "warning", "error", "django-celery-beat's database"),
        (BEAT + "app.conf.beat_scheduler = 'redbeat.RedBeatScheduler'", "schedule", "warning", "warning", ""),
        ("job(1)\n" + DATABASE, "none", None, "error", "django-celery-beat's database"),
        ("job(1)\n" + RELAY, "unresolved", "error", "error", "An unresolved sender"),
        (BEAT + RELAY, "unresolved", "error", "error", "An unresolved sender"),
        ("RedBeatSchedulerEntry('n', 'shop.tasks.job', 60)", "stored-schedule", "error", "error", "outlives"),
    ],
)
def test_who_calls_a_task_decides_how_it_may_come_and_go(app, use, callers, added, removed, help):
    without, having = app(OTHER), app(TASK + use)
    assert having.jobs["shop.tasks.job"].callers == callers
    assert severity("NO_WORKER_READY", findings(without, having)) == added
    gone = findings(having, without)
    assert severity("JOB_REMOVED", gone) == removed and severity("READER_DROPPED", gone) is None
    assert help in " ".join(finding.help for finding in gone)


def test_a_base_class_that_runs_its_task_is_no_caller(app):
    base = "class Base(celery.Task):\n    def __call__(self, *a): return self.run(*a)\n"
    assert app(base + "@shared_task(base=Base)\ndef job(): ...").jobs["shop.tasks.job"].callers == "none"


def test_a_new_job_only_warns_where_workers_go_first_and_not_at_all_in_a_first_release(app):
    old, new = app(OTHER), app(TASK + "job.delay()")
    assert severity("NO_WORKER_READY", findings(old, new, "workers-first")) == "warning"
    assert severity("NO_WORKER_READY", findings(app(), new)) is None


@pytest.mark.parametrize(
    ("queue", "beside", "expected"),
    [
        ("'beans'", "", "warning"),
        ("'default'", "", "error"),
        ("os.environ['Q']", "", "error"),
        ("'beans'", "dramatiq.get_broker().declare_queue('beans')\n", "error"),
        ("'beans'", "@dramatiq.actor(queue_name=os.environ['Q'])\ndef third(): ...\n", "error"),
    ],
)
def test_dramatiqs_old_workers_leave_a_new_queue_alone(app, queue, beside, expected):
    new = app(f"{ACTOR}{beside}@dramatiq.actor(queue_name={queue})\ndef job(): ...\njob.send()")
    assert severity("NO_WORKER_READY", findings(app(ACTOR + beside), new)) == expected


def test_celerys_old_workers_may_read_any_queue(app):
    new = app(OTHER + "@shared_task(queue='beans')\ndef job(): ...\njob.delay()")
    assert severity("NO_WORKER_READY", findings(app(OTHER), new)) == "error"


def test_a_periodic_task_may_be_renamed_with_its_entry(app):
    assert not app((TASK + BEAT).replace("job", "chore")).errors_after(app(TASK + BEAT))


@pytest.mark.parametrize(
    ("old", "new", "unsafe"),
    [
        (OTHER, TASK + "job.delay()", {"mixed", "rollback"}),
        (TASK + "job.delay()", OTHER, {"mixed", "delayed", "replay"}),
        (
            TASK + "job.delay()",
            TASK.replace("job", "chore") + "chore.delay()",
            {"mixed", "delayed", "rollback", "replay"},
        ),
    ],
)
def test_jobs_that_workers_do_not_know_are_rejected_pairs(app, old, new, unsafe):
    jobs = offline.compare(app(old).contracts, app(new).contracts).jobs
    assert {phase.phase for job in jobs for phase in job.phases if phase.incompatible} == unsafe
    assert next(pair.witness for job in jobs for pair in job.pairs if pair.fails) == {
        "args": [],
        "kwargs": {},
    }


def release(app, parameters, *calls):
    return app(
        f"@shared_task\ndef job({parameters}): ...\n" + "".join(f"job.delay({call})\n" for call in calls)
    )


@pytest.mark.parametrize(
    ("old", "new", "errors"),
    [
        (("a", "1, 2"), ("a", "1, 2"), set()),
        (("a", "1, 2"), ("a", "1"), set()),
        (("a", "1, 2"), ("a, b", "1, 2"), set()),
        (("a", "1, 2", "1"), ("a", "1, 2", "1, b=2"), {"PAYLOAD_REJECTED"}),
        (("a", "1, 2", "1"), ("a, b", "1, 2"), {"PAYLOAD_REJECTED"}),
        (("db, days", "days=1"), ("db, days, force=0", "days=1"), {"UNPROVEN"}),
        (("db, days", "days=1"), ("db, weeks", "days=1"), {"UNPROVEN", "PAYLOAD_REJECTED"}),
        (("a", "1"), ("a", "1, 2"), {"PAYLOAD_REJECTED"}),
    ],
)
def test_a_change_answers_only_for_what_it_breaks(app, old, new, errors):
    assert release(app, *new).errors_after(release(app, *old)) == errors


def test_one_changed_signature_is_one_finding_whose_parts_keep_their_keys(app):
    old, new = release(app, "cup, sugar=0", "cup=1, sugar=2"), release(app, "mug, sweet=0", "mug=1, sweet=2")
    (finding,) = findings(old, new)
    assert len(finding.parts) == 6
    assert "`def job(cup=None, sugar=0, mug=None, sweet=0)`" in finding.help

    def blocking(*keys):
        given = [Acknowledgement(key, "It is meant.") for key in keys]
        (job,) = offline.compare(old.contracts, new.contracts, acknowledge=given).jobs
        return [each.key for each in job.findings if each.blocks]

    assert blocking(finding.key) == blocking(*finding.parts) == []
    assert blocking(*finding.parts[1:]) == [finding.parts[0]]


@pytest.mark.parametrize(
    ("body", "callers"), [("self.retry(kwargs={'n': n + 1})", "none"), ("job.delay(cup)", "itself")]
)
def test_a_new_task_that_only_sends_itself_is_not_enqueued(app, body, callers):
    new = app(f"{OTHER}@shared_task(bind=True)\ndef job(self, cup, n=0): {body}")
    assert new.jobs["shop.tasks.job"].callers == callers
    assert not new.errors_after(app(OTHER))


@pytest.mark.parametrize(("dead", "live"), [("1, why='x'", "1, why='y'"), ("1, 2", "1, 2, 3")])
def test_a_call_that_was_broken_excuses_no_other(app, dead, live):
    old = f"{TASK}job.delay({dead})\njob.delay(1)"
    assert app(old.replace("delay(1)", f"delay({live})")).errors_after(app(old)) == {"PAYLOAD_REJECTED"}
    assert not app(old.replace("job.delay(1)", "")).errors_after(app(old))


@pytest.mark.parametrize(("option", "said"), [("", "Nothing enforces"), ("(pydantic=True)", "Celery marks")])
def test_a_finding_says_whether_an_annotation_is_enforced(app, option, said):
    source = "class Cup(BaseModel): a: int\n"
    source += f"@shared_task{option}\ndef job(cup: Cup): ...\ndef view(cup): job.delay(cup)"
    old, new = app(source), app(source.replace("a: int", "a: list"))
    report = advised(offline.compare(old.contracts, new.contracts), new_release(new.folder))
    assert said in " ".join(finding.message for finding in report.jobs[0].findings)


WANTS = "def wants(**kw):\n sync = kw.get('sync', False)\n if sync: return False\n return setting\n"


@pytest.mark.parametrize("settings", ["", 'wrappers."shop.tasks.put" = {}'])
@pytest.mark.parametrize(
    "body",
    [
        "if kw.get('sync'): return t(**kw)\n t.delay(**kw)",
        "if eager or kw.get('sync'): t(**kw)\n else: t.delay(**kw)",
        "if wants(**kw): return t.apply_async(kwargs=kw)\n t.apply(kwargs=kw)",
    ],
)
@pytest.mark.parametrize(("flag", "callers"), [("True", "inline"), ("False", None), ("request.sync", None)])
def test_a_keyword_may_have_a_wrapper_run_the_task_inline(app, body, settings, flag, callers):
    source = f"{WANTS}@shared_task\ndef job(**kw): ...\ndef put(t, **kw):\n {body}\nput(job, sync={flag})"
    assert app(source, settings).jobs["shop.tasks.job"].callers == callers


@pytest.mark.parametrize("call", ["job.delay(cup=True)", "job.delay(**{'cup': True})"])
def test_a_keyword_of_the_job_is_no_such_switch(app, call):
    source = f"{TASK}def view(**kw):\n if kw.get('cup'): return\n {call}"
    assert app(source).jobs["shop.tasks.job"].callers is None


@pytest.mark.parametrize(
    ("use", "callers"),
    [
        ("self.job(1)", "inline"),
        ("self.job.delay(1)", None),
        ("put(self.job, 1)", None),
        ("run(getattr(self, 'job'))", "unresolved"),
        ("run(other.job)", "unresolved"),
        ("other.job(1)", "inline"),
        ("other.job.delay(1)", None),
    ],
)
def test_a_task_that_is_defined_in_a_class(app, use, callers):
    source = (
        f"class Mill:\n @shared_task\n def job(cup): ...\n def view(self, other): {use}\ndef put(t, *a): ..."
    )
    assert app(source, 'wrappers."shop.tasks.put" = {}').jobs["shop.tasks.job"].callers == callers
