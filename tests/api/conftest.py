import pytest

from api.scenario import App


@pytest.fixture
def app(server, app_name):
    return App(server.http, app_name)
