import pytest

from tests.unit.musa.scene import Site


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)
