import pytest

from tests.inputs.studies import clean_study


@pytest.fixture
def folder(tmp_path):
    return clean_study(tmp_path)


@pytest.fixture(scope="session")
def clean(tmp_path_factory):
    """The cohort from the clean tables."""
    return clean_study(tmp_path_factory.mktemp("clean")).load()
