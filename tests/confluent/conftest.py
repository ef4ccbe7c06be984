import uuid

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient

from confluent.door import Door


@pytest.fixture
def door(server):
    """Keep to subjects of your own, and leave the settings of all as they are."""
    return Door(server.http)


@pytest.fixture
def subject():
    return f"jobs/{uuid.uuid4().hex[:12]}"


@pytest.fixture
def client(server):
    with SchemaRegistryClient({"url": f"{server.url}/confluent"}) as client:
        yield client
