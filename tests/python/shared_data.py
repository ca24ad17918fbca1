"""Real data in `../shared`, beside the repository."""

import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"


def shared(path):
    """That path within the folder. Without the folder the test is skipped, but fails in CI."""
    if not SHARED.exists() and "CI" not in os.environ:
        pytest.skip("needs ../shared")
    assert (SHARED / path).exists(), f"this test needs {SHARED / path}"
    return SHARED / path
