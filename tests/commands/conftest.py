import pytest
from project import sample


@pytest.fixture
def project(tmp_path):
    return sample(tmp_path)
