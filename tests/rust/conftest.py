"""The builders here take Rust, and each keeps one package so that the tests share its crates."""

import pytest
from rust_support import CargoBuilder, Package

from support import MODEL


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    return CargoBuilder(tmp_path_factory.mktemp("cases"))


@pytest.fixture(scope="session")
def for_model(tmp_path_factory):
    return CargoBuilder(tmp_path_factory.mktemp("cases-on-model"), MODEL)


@pytest.fixture
def package(tmp_path):
    """An empty one. Its path has spaces and an accent, as users' do."""
    return Package(tmp_path / "my öwn package")
