"""Fixtures for tests on the running lab. Each leaves the lab as it found it."""

import contextlib
import tempfile

import pytest

pytest.register_assert_rewrite("farm", "node", "traffic", "planting", "clones")

from catalogue import SERVERS  # noqa: E402
from client import fresh_source  # noqa: E402
from farm import Farm  # noqa: E402
from waiting import FULL_COUNTS  # noqa: E402


def pytest_collection_modifyitems(config, items):
    left = [] if FULL_COUNTS else [item for item in items if item.get_closest_marker("acceptance")]
    config.hook.pytest_deselected(items=left)
    items[:] = [item for item in items if item not in left]


@pytest.fixture(scope="session")
def farm():
    """The lab, with waits and budgets so roomy that a busy machine changes no outcome."""
    with tempfile.TemporaryDirectory() as sockets, contextlib.closing(Farm(sockets)) as farm, farm.patient():
        yield farm


@pytest.fixture
def keep():
    """keep(change) holds a context manager until the test ends, and returns its value."""
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def source():
    """A client address that no session or event has yet."""
    return fresh_source()


@pytest.fixture(params=SERVERS)
def server(request):
    """Each server in turn, unless the test names its own with parametrize."""
    return request.param


@pytest.fixture
def node(farm, server):
    """The server's first node, which gets all of its pool's connections."""
    with farm.only(farm.groups[server][0]) as node:
        yield node
