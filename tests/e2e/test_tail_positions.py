"""`tail --positions`: each sidecar's position outlives the process."""

import json
import shutil
import signal
import subprocess

import pytest

from support.cluster import Node, by_store
from support.paths import PROGRAM
from support.program import json_lines, reports, stagelight
from support.sidecar import stream_of
from support.synthetic import deliver, whole_app


def test_a_later_run_goes_on_from_each_store(tmp_path):
    with Node(tmp_path / "one") as one, Node(tmp_path / "two") as two:
        both = "--connect", one.publish, "--connect", two.publish
        tail = "tail", *both, "--no-follow", "--positions", tmp_path / "positions"
        deliver(one, "first", whole_app())
        deliver(two, "second", whole_app(queries=2))
        heard = reports(*tail)
        assert reports(*tail) == []

        # The stores change places, as two pods can change addresses.
        for node in one, two:
            node.stop()
        one.data, two.data = two.data, one.data
        deliver(one.start(), "third", whole_app())
        two.start()
        heard += reports(*tail)
        assert by_store(heard) == by_store(stream_of(one) + stream_of(two))

        two.stop()
        shutil.rmtree(two.data)
        deliver(two.start(), "fourth", whole_app())
        done = stagelight(*tail, "--from", "now", "--format", "json")
        assert json_lines(done.stdout) == stream_of(two)
        assert "has a new store" in done.stderr


def test_positions_are_written_before_a_signal_ends_it(sidecar, tmp_path):
    file = tmp_path / "positions"
    options = "--connect", sidecar.publish, "--from", "oldest", "--format", "json"
    command = PROGRAM, "tail", *options, "--positions", file
    with subprocess.Popen(command, stdout=subprocess.PIPE) as tail:
        deliver(sidecar, "app", whole_app())
        expected = stream_of(sidecar)
        heard = [json.loads(tail.stdout.readline()) for _ in expected]
        tail.terminate()
    assert (heard, tail.returncode) == (expected, -signal.SIGTERM)
    position = {"store_id": expected[0]["store_id"], "sequence": len(expected)}
    assert json.loads(file.read_text()) == {sidecar.publish: position}


@pytest.mark.parametrize("text", ["notes", "[1]", '{"a": {"store_id": "b", "sequence": -1}}'])
def test_some_other_file_is_refused_and_left_alone(sidecar, tmp_path, text):
    file = tmp_path / "positions"
    file.write_text(text)
    done = stagelight("tail", "--connect", sidecar.publish, "--positions", file, status=1)
    assert "does not hold a subscriber's positions" in done.stderr
    assert file.read_text() == text
