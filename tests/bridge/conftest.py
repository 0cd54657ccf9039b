import pytest


@pytest.fixture
def keep():
    """Closes what it is given once the test is over."""
    kept = []
    yield lambda thing: kept.append(thing) or thing
    for thing in kept:
        thing.close()
