"""How a contract spells a queue that has no name until a call is made."""

import pytest

SOURCE = """
PREFIX = "sync"
LANE = os.getenv("LANE")
@app.task
def job(a): ...
def of(region): return PREFIX + "." + region
def view(order): job.apply_async([1], queue={})
"""


@pytest.mark.parametrize(
    ("queue", "spelled"),
    [
        ("f'sync.{order.region}'", ["<sync.*>"]),
        ("'%s.%s' % (PREFIX, lookup(order))", ["<sync.*>"]),
        ("'sync.{region}'.format(region=order.shop.region)", ["<sync.*>"]),
        ("of(order.region)", ["<sync.*>"]),
        ("f'{LANE}.{order.region}'", ["<os.environ.get('LANE').*>"]),
        ("f'sync{order.pk % 1000}'", ["<sync* % 1000>"]),
        ("LANE if order.is_big else None", ["<os.environ.get('LANE')>"]),
        ("order.config.queue", []),
    ],
)
def test_a_queue_is_spelled_by_its_constants_alone(app, queue, spelled):
    assert list(app(SOURCE.format(queue)).jobs["shop.tasks.job"].other_queues) == spelled
