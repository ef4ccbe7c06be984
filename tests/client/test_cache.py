"""After the first fetch, nothing that the registry does reaches the caller."""

import threading
from queue import Queue

import pytest

from jobcompat.client.cache import Cache


class Source:
    """Each fetch waits for the answer that the test gives it."""

    def __init__(self, *answers):
        self.answers, self.fetches = Queue(), 0
        for answer in answers:
            self.answers.put(answer)

    def __call__(self, key):
        self.fetches += 1
        if isinstance(answer := self.answers.get(timeout=60), Exception):
            raise answer
        return answer

    def finish(self, answer):
        refreshes = [thread for thread in threading.enumerate() if thread.name == "jobcompat"]
        self.answers.put(answer)
        for thread in refreshes:
            thread.join()


def test_a_fresh_copy_asks_nothing():
    cache = Cache(source := Source("first"), ttl=3600)
    assert ([cache.get("job") for _ in range(3)], source.fetches) == (["first"] * 3, 1)


def test_a_stale_copy_serves_while_one_refresh_hangs():
    cache = Cache(source := Source("first"), ttl=0)
    assert {cache.get("job") for _ in range(100)} == {"first"}
    source.finish("second")
    cache.close()
    assert (cache.get("job"), source.fetches) == ("second", 2)


def test_a_failed_refresh_keeps_the_copy_and_is_tried_again(caplog):
    cache = Cache(source := Source("first"), ttl=0)
    assert [cache.get("job"), cache.get("job")] == ["first", "first"]
    source.finish(OSError("away"))
    assert (cache.get("job"), "away" in caplog.text) == ("first", True)
    source.finish("second")
    cache.close()
    assert cache.get("job") == "second"


def test_a_failed_first_fetch_is_raised_and_not_kept():
    cache = Cache(Source(OSError("away"), "first"), ttl=3600)
    with pytest.raises(OSError, match="away"):
        cache.get("job")
    assert cache.get("job") == "first"
