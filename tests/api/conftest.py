import pytest

pytest.register_assert_rewrite("api.scenario")

from api.scenario import App  # noqa: E402


@pytest.fixture
def app(server, app_name):
    return App(server.http, app_name)
