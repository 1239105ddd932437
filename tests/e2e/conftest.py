import pytest

import harness


@pytest.fixture(params=["exact", "sampled"])
def mode(request, monkeypatch):
    """Runs a test in each mode: `record` and `run` get that flag."""
    monkeypatch.setattr(harness, "MODE_FLAGS", [f"--{request.param}"])
    return request.param
