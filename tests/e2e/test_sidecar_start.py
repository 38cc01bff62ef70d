"""Where a sidecar listens and keeps its data, and when it refuses to start."""

import os
import signal
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from support.paths import PROGRAM
from support.program import PATIENCE_S, reports, stagelight
from support.sidecar import ANY_PORT, ANY_PORTS, stream_of
from support.synthetic import deliver, whole_app


@contextmanager
def serving(*options, stop=signal.SIGTERM, **variables):
    """Yield the places that a sidecar says it uses."""
    command, env = [PROGRAM, "serve", *options], os.environ | variables
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as process:
        try:
            line = process.stderr.readline()
            assert line.startswith("stagelight: ready: "), line
            words = line.split()[2:]
            yield SimpleNamespace(**dict(zip(words[::2], words[1::2], strict=True)))
        finally:
            process.send_signal(stop)
        assert process.wait(PATIENCE_S) == 0


def assert_works(places, *tail_options):
    deliver(places, "app", whole_app())
    assert stream_of(places, *tail_options)


def test_any_free_ports_and_the_default_folder(tmp_path):
    ports = "--ingest", "tcp://localhost:0", "--publish", ANY_PORT
    with serving(*ports, stop=signal.SIGINT, XDG_STATE_HOME=str(tmp_path)) as places:
        assert places.data == f"{tmp_path}/stagelight"
        assert_works(places)


def test_variables_stand_in_for_options(tmp_path):
    variables = {"DATA": str(tmp_path), "INGEST": ANY_PORT, "REPLAY": f"ipc://{tmp_path}/lost"}
    variables |= {"PUBLISH": ANY_PORT, "SET": "data_skew.ratio=3, data_skew.enabled=false"}
    variables = {f"STAGELIGHT_{name}": value for name, value in variables.items()}
    with serving("--replay", ANY_PORT, **variables) as places:
        assert_works(places, "--replay", places.replay)
    [report] = reports("show", "app", "--data", tmp_path)
    assert "data_skew" not in [insight["kind"] for insight in report["insights"]]


def test_a_second_sidecar_is_refused_and_the_first_is_unharmed(tmp_path):
    first = "--data", tmp_path / "data", "--ingest", ANY_PORT, "--publish", f"ipc://{tmp_path}/p"
    with serving(*first) as places:
        second = "serve", "--data", tmp_path / "second", *ANY_PORTS
        for option, taken in vars(places).items():
            complaint = stagelight(*second, f"--{option}", taken, status=1).stderr
            assert "another sidecar" in complaint
            assert taken in complaint
        assert_works(places)
    with serving(*first):
        pass


def test_a_file_at_an_ipc_path_is_kept(tmp_path):
    (notes := tmp_path / "notes").write_text("mine")
    done = stagelight(
        "serve", "--data", tmp_path, *ANY_PORTS, "--ingest", f"ipc://{notes}", status=1
    )
    assert "in the way" in done.stderr
    assert notes.read_text() == "mine"


@pytest.mark.parametrize("option", ["--ingest", "--publish", "--replay"])
@pytest.mark.parametrize("host", ["*", "0.0.0.0", "[::]"])
def test_other_hosts_are_kept_out(tmp_path, option, host):
    done = stagelight("serve", "--data", tmp_path, *ANY_PORTS, option, f"tcp://{host}:*", status=1)
    assert "--insecure" in done.stderr


def test_a_damaged_store_is_left_as_it_is(tmp_path):
    (data := tmp_path / "data.mdb").write_text("not a store\n" * 1000)
    for command in ("serve", *ANY_PORTS), ("apps",):
        assert "damaged" in stagelight(*command, "--data", tmp_path, status=1).stderr
    assert data.read_text() == "not a store\n" * 1000
