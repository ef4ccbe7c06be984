import asyncio
from contextlib import AsyncExitStack

import pytest

from databases import new_database
from jobcompat.registry.db.database import connect
from jobcompat.registry.db.store import Store
from registry.team import Clock, Team


@pytest.fixture(scope="module")
def engine_and_runner(postgres_url):
    with new_database(postgres_url) as url, asyncio.Runner() as runner:
        stack = AsyncExitStack()
        yield runner.run(stack.enter_async_context(connect(url))), runner
        runner.run(stack.aclose())


@pytest.fixture
def team(engine_and_runner, app_name):
    engine, runner = engine_and_runner
    return Team(runner.run, Store(engine, shift=Clock()), app_name)
