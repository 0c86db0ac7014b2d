import pytest

from bpnn.studies.forecast import holdout


@pytest.fixture
def untested(monkeypatch):
    """Leaves out the test, which repeats the whole job and has no say in the forecast."""
    monkeypatch.setattr(holdout, "MOST_ORIGINS", 0)


@pytest.fixture
def one_origin(monkeypatch):
    """Tests from the last origin alone, which is quicker."""
    monkeypatch.setattr(holdout, "MOST_ORIGINS", 1)
