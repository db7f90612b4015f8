import pytest

from tests.results.sample import write_clade


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    return write_clade(tmp_path_factory.mktemp("sample"))
