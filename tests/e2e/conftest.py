import sys

import pytest

import harness

sys.path.insert(0, str(harness.ROOT / "bench"))


@pytest.fixture(params=["exact", "sampled"] if harness.HAS_EXACT_MODE else ["sampled"])
def mode(request, monkeypatch):
    """Runs a test in each mode: `record` and `run` get that flag."""
    monkeypatch.setattr(harness, "MODE_FLAGS", [f"--{request.param}"])
    return request.param
