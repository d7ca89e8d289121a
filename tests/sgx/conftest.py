import pytest

import support


@pytest.fixture(scope="session")
def signing_key(tmp_path_factory):
    key = tmp_path_factory.mktemp("key") / "release.pem"
    support.succeed(support.run(support.CLEAVE, "keygen", key))
    return key
