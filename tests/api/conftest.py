import itertools
import resource
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("harness")

from harness import Gate, Receivers, Server, postgres  # noqa: E402
from harness.agent import Agent  # noqa: E402
from harness.cluster import Cluster  # noqa: E402
from harness.client import Client  # noqa: E402
from harness.openapi import Description  # noqa: E402
from harness.shim import build_shim, plug_in  # noqa: E402


def pytest_configure():
    """Receivers hold a descriptor for each hanging request."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    if postgres.is_default():
        postgres.shared_url()


def pytest_addoption(parser):
    parser.addoption("--first-cases", action="store_true",
                     help="run only the first case of each test that another stage runs in full")


def pytest_collection_modifyitems(config, items):
    if config.getoption("first_cases"):
        firsts = {item.function: item for item in reversed(items)}
        items[:] = [item for item in items
                    if firsts[item.function] is item or item.get_closest_marker("postgres")]


def pytest_runtest_setup(item):
    postgres.is_expected = postgres.is_default() or bool(item.get_closest_marker("postgres"))
    if postgres.is_default() and item.get_closest_marker("sqlite_only"):
        pytest.skip("it is about SQLite's file")


@pytest.fixture(scope="session", autouse=True)
def description(tmp_path_factory):
    """The program's OpenAPI document, which every reply in every test has to fit."""
    with Server(tmp_path_factory.mktemp("described")) as described:
        Client.description = Description(described.start().api.get("/openapi.json"))
    return Client.description


@pytest.fixture
def new_server(tmp_path):
    """Makes servers that have not started. Each has to exit cleanly when the test is over."""
    numbers = itertools.count(1)
    with ExitStack() as stack:
        yield lambda **flags: stack.enter_context(
            Server(tmp_path / f"home{next(numbers)}", **flags))


@pytest.fixture
def new_agent(new_server, tmp_path):
    """new_agent(server, pool, name) makes one that has not started. Servers outlast it."""
    with ExitStack() as stack:
        yield lambda server, pool, name="host", **flags: stack.enter_context(
            Agent(tmp_path / name, server, pool, **flags))


@pytest.fixture
def server(new_server):
    return new_server().start()


@pytest.fixture
def api(server):
    return server.api


@pytest.fixture(scope="module")
def shared_api(tmp_path_factory):
    """One server for a file's tables of small cases, none of which may mind the others' jobs."""
    with Server(tmp_path_factory.mktemp("shared")) as shared:
        yield shared.start().api


@pytest.fixture(scope="session")
def shim(tmp_path_factory):
    return build_shim(tmp_path_factory.mktemp("shim"))


@pytest.fixture
def shimmed(new_server):
    """The server that `system` acts on. It has not started."""
    return new_server()


@pytest.fixture
def system(shim, shimmed):
    return plug_in(shim, shimmed)


@pytest.fixture
def cluster(new_server):
    """It has no node yet."""
    return Cluster(new_server, postgres.new_store())


@pytest.fixture
def listen():
    """listen(*script) starts a receiver with an origin of its own."""
    with Receivers() as receivers:
        yield receivers.listen


@pytest.fixture
def receiver(listen):
    return listen()


@pytest.fixture
def closed_address():
    """Refuses connections: the port is ours, and nothing listens on it."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield "%s:%d" % reserved.getsockname()


@pytest.fixture
def gate(tmp_path):
    made = Gate(tmp_path / "gate")
    yield made
    made.open()


@pytest.fixture
def background():
    """background(function, *arguments) calls it on another thread and returns a future."""
    executor = ThreadPoolExecutor(max_workers=32)
    yield executor.submit
    executor.shutdown(wait=False)
