import pytest

from tests.pipeline.sandbox import Sandbox, copy_package


@pytest.fixture(scope="session")
def install(tmp_path_factory):
    return copy_package(tmp_path_factory.mktemp("install"))


@pytest.fixture
def box(tmp_path, install):
    sandbox = Sandbox(tmp_path, install)
    yield sandbox
    sandbox.close()


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory, install):
    """The tables of a plain run, which every disturbed run must arrive at."""
    sandbox = Sandbox(tmp_path_factory.mktemp("undisturbed"), install)
    sandbox.run("--jobs", "2")
    assert [threads for _, threads, _ in sandbox.visits()] == [1, 1]
    return sandbox.tables()
