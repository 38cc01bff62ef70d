"""Fixtures for every end-to-end test. Plain helpers are in support/."""

import os

import pytest

pytest.register_assert_rewrite("support")
# No test takes the default port, whichever way it starts a sidecar.
os.environ["STAGELIGHT_HTTP"] = "127.0.0.1:0"

from support.api import Api  # noqa: E402
from support.sidecar import Sidecar  # noqa: E402


@pytest.fixture
def sidecar(tmp_path):
    """A running sidecar, which must stop cleanly after the test."""
    with Sidecar(tmp_path / "sidecar") as running:
        yield running


@pytest.fixture
def api(sidecar):
    return Api(sidecar.http_port)
