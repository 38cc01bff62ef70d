"""Starting and stopping a sidecar, and the commands that read its store."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from support.paths import PROGRAM
from support.program import PATIENCE_S, reports, stagelight
from support.sidecar import ANY_PORT, ANY_PORTS, Sidecar, stream_of
from support.synthetic import START_MS, app_start, deliver, whole_app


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


def test_attempts_and_applications_come_newest_first(sidecar):
    for app_id, attempt, start in ("a", "10", 3), ("b", "", 2), ("a", "9", 1), ("c", "", 4):
        deliver(sidecar, app_id, [app_start("\x1b[2Jname", START_MS + start)], attempt)
    listed = [(app["id"], app["attempt"]) for app in reports("apps", "--data", sidecar.data)]
    assert listed == [("c", None), ("a", "10"), ("a", "9"), ("b", None)]
    shown = reports("show", "a", "--data", sidecar.data)
    assert [report["app"]["attempt"] for report in shown] == ["10", "9"]

    rows = stagelight("apps", "--data", sidecar.data, env={"TZ": "UTC"}).stdout.splitlines()
    assert re.fullmatch(r"a attempt 10  2023-11-14 22:13  .* \?\[2Jname", rows[1])


def test_show_prints_text_and_explains_what_it_lacks(tmp_path):
    with Sidecar(tmp_path) as sidecar:
        deliver(sidecar, "app-20250101", whole_app())

    def show(*arguments, status=0):
        return stagelight("show", "--data", sidecar.data, *arguments, status=status)

    assert "Sort" in show("app-20250101", "--stage", 0, "--mode", "inclusive").stdout
    assert "no such query" in show("app-20250101", "--query", 7, status=1).stderr
    assert "did you mean app-20250101?" in show("0101", status=1).stderr
    assert "stagelight apps" in show("other", status=1).stderr
    assert "no store" in show("app", "--data", tmp_path / "absent", status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("sevre", "no command 'sevre'"),
        ("show", "needs APP"),
        ("show a b", "unexpected argument 'b'"),
        ("show a --data", "--data needs a value"),
        ("show a --format yaml", "takes text|json"),
        ("show a --stage -1", "whole number"),
        ("apps --colour", "no option --colour"),
        ("tail --connect node:7811", "tcp://HOST:PORT"),
        ("tail --connect ipc://a --after 1 --from now", "not both"),
        ("serve --set data_skew", "KIND.SETTING=VALUE"),
        ("serve --set data_skw.ratio=3", "data_skw"),
    ],
)
def test_wrong_usage_is_named(arguments, complaint):
    assert complaint in stagelight(*arguments.split(), status=2).stderr


def test_every_command_has_help():
    names = re.findall(r"^  (\w+) ", stagelight("--help").stdout, re.MULTILINE)
    assert {"serve", "tail", "apps", "show", "jar", "rules"} <= set(names)
    for name in names:
        assert stagelight(name, "--help").stdout.startswith(f"Usage: stagelight {name}")
    assert re.fullmatch(r"stagelight \d+\.\d+\.\d+\n", stagelight("--version").stdout)
    assert "data_skew" in stagelight("rules").stdout


def test_the_jar_is_found_from_an_installed_program(tmp_path):
    for folder in "bin", "share/stagelight":
        (tmp_path / folder).mkdir(parents=True)
    command = [shutil.copy(PROGRAM, tmp_path / "bin"), "jar"]
    assert subprocess.run(command, capture_output=True, check=False).returncode == 1
    (jar := tmp_path / "share/stagelight/stagelight.jar").touch()
    assert subprocess.check_output(command, text=True) == f"{jar}\n"
