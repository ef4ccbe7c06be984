import pytest

JOBS = "from arq import Worker, cron, func\nasync def weigh(ctx, a, b=1): ...\nasync def scan(ctx): ...\n"
LISTED = "class WorkerSettings:\n    functions = [weigh]\n"


@pytest.fixture
def depot(app):
    return lambda text, **more: app(**{"depot/worker.py": JOBS + text}, **more)


@pytest.mark.parametrize(
    ("worker", "ids"),
    [
        ("class WorkerSettings:\n    functions: list = (weigh, scan)", {"weigh", "scan"}),
        ("class Main:\n    functions = [weigh]\n    redis_settings = None", {"weigh"}),
        ("class Menu:\n    functions = [weigh]", set()),
        ("settings = {'functions': [func(weigh, name='old'), weigh]}", {"old", "weigh"}),
        ("Worker([weigh], cron_jobs=[cron(scan, name='tick')])", {"weigh", "tick"}),
        ("Worker(functions=[func(f, timeout=5) for f in (weigh, scan)])", {"weigh", "scan"}),
        ("def jobs(): return [weigh]\nWorker(functions=jobs())", {"weigh"}),
        ("ALL = []\nALL += [weigh]\nALL.extend([scan])\nWorker(ALL)", {"weigh", "scan"}),
        (LISTED + "WorkerSettings.functions += [scan]", {"weigh", "scan"}),
    ],
)
def test_the_jobs_are_what_a_worker_lists(depot, worker, ids):
    found = depot(worker)
    assert (set(found.jobs), found.remarks) == (ids, [])


@pytest.mark.parametrize("functions", ["discover()", "[weigh, plugin.job]", "[func('elsewhere.job')]"])
def test_a_list_that_cannot_be_read_is_remarked_on(depot, functions):
    (remark,) = depot(f"Worker({functions})").remarks
    assert "have no contract" in remark.message


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ("pool.enqueue_job('weigh', 1, b=2, _queue_name='q', _expires=5)", {"1 b"}),
        ("pool.enqueue_job(function='weigh', a=1)", {"0 a"}),
        ("def put(name, *args): pool.enqueue_job(name, *args)\nput('weigh', 1, 2)", {"2"}),
        ("pool.enqueue_job('weigh', 1)\nweigh(None, 1, 2)\nhooks.add(weigh)", {"1"}),
        ("pool.enqueue_job('weigh', 1)\npool.enqueue_job(row.name, *row.args)", {"1", "?"}),
    ],
)
def test_calls(depot, calls, expected):
    assert depot(LISTED + calls).calls("weigh") == expected


def test_a_job_that_leaves_one_of_two_workers_changes_its_queue(depot):
    both = depot(LISTED + "class SlowSettings:\n    functions = [weigh]\n    queue_name = 'slow'")
    assert (both.jobs["weigh"].queue, depot(LISTED).jobs["weigh"].queue) == (
        "<arq:queue or slow>",
        "arq:queue",
    )


def test_a_producer_sends_to_another_app(depot):
    found = depot("pool.enqueue_job('bill', 1, force=True)", settings='jobs.bill.worker-app = "billing"')
    assert found.calls("bill") == {"1 force"}
