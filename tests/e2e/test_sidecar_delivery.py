"""Each event counts once, whatever happens to the sidecar or arrives at its socket."""

import random
import resource
import shutil
import signal
from itertools import islice

import pytest
import zmq

from support.load import chunks
from support.program import PATIENCE_S, reports
from support.sidecar import Sidecar, await_log, stream_of
from support.synthetic import Sender, app_start, deliver, query, whole_app
from support.usage import own_memory_kib


def test_show_gives_a_running_stage_beside_the_sidecar(sidecar):
    deliver(sidecar, "app", [app_start(), *islice(query(0), 3 + 2 * 5)])
    report = sidecar.report("app")
    assert (report["app"]["status"], report["app"]["complete"]) == ("running", False)
    assert [node["name"] for node in report["executions"][0]["nodes"]] == ["Sort", "Scan parquet"]
    [stage] = report["stages"]
    assert (stage["status"], stage["tasks_succeeded"]) == ("running", 5)
    assert stage["executor_run_time_ms"] == 5_010


def outcome(sidecar):
    """Return the report and the stream, without what differs from store to store."""
    return sidecar.report("app"), [message | {"store_id": None} for message in stream_of(sidecar)]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_restarts_change_nothing(sidecar, tmp_path, how):
    groups = list(chunks(whole_app(queries=3, tasks=40), 7))
    with Sidecar(tmp_path / "calm") as calm, Sender(calm, "app") as sender:
        for events in groups:
            sender.deliver(events)
        expected = outcome(calm)
    assert expected[0]["app"]["complete"]

    chance = random.Random(1)
    with Sender(sidecar, "app") as sender:
        batches = [sender.batch(events) for events in groups]
    stored = 0
    while stored < len(batches):
        with Sender(sidecar, "app") as sender:
            # More is sent than is awaited, so the signal can land in the middle of a commit.
            for batch in batches[stored : stored + 5]:
                sender.socket.send(batch)
            for _ in range(min(chance.randint(1, 3), len(batches) - stored)):
                stored = sender.ack().sequence
            sidecar.stop(how)
        sidecar.start()
    assert outcome(sidecar) == expected


def test_repeated_and_shuffled_batches_of_many_applications(sidecar):
    events = whole_app(tasks=20)
    deliver(sidecar, "in order", events)
    expected = sidecar.report("in order")["stages"]

    chance = random.Random(2)
    with Sender(sidecar, "") as sender:
        held = {
            (f"app-{app}", sequence): sender.batch(chunk, app_id=f"app-{app}", sequence=sequence)
            for app in range(30)
            for sequence, chunk in enumerate(chunks(events, 10), 1)
        }
        while held:
            burst = chance.choices(list(held.values()), k=100)
            for batch in burst:
                sender.socket.send(batch)
            for ack in [sender.ack() for _ in burst]:
                for sequence in range(1, ack.sequence + 1):
                    held.pop((ack.app_id, sequence), None)
    assert len(reports("apps", "--data", sidecar.data)) == 31
    assert all(sidecar.report(f"app-{app}")["stages"] == expected for app in range(30))


def test_a_sidecar_that_lost_its_data_carries_on_and_says_so(sidecar):
    with Sender(sidecar, "app") as sender:
        sender.deliver([app_start(), *query(0)])
    sidecar.stop()
    shutil.rmtree(sidecar.data)
    sidecar.start()
    with Sender(sidecar, "app") as sender:
        second = sender.batch(query(1), sequence=2, oldest_held=2)
        third = sender.batch(whole_app(queries=0)[-1:], sequence=3, oldest_held=2)
        assert [sender.exchange(batch).sequence for batch in (third, second, third)] == [0, 2, 3]
    report = sidecar.report("app")
    assert [stage["id"] for stage in report["stages"]] == [1]
    assert not report["app"]["complete"]


def test_bad_batches_are_refused_and_the_next_one_works(sidecar):
    chance = random.Random(3)
    with Sender(sidecar, "app") as sender:
        good = sender.batch([app_start("MARK")])
        assert "not UTF-8" in sender.exchange(good.replace(b"MARK", b"\xff\xfe\xfd\xfc")).refusal
        assert "version 7" in sender.exchange(sender.batch([], version=7)).refusal
        assert "not printable" in sender.exchange(sender.batch([], app_id="\x1b[2J")).refusal
        assert "one frame" in sender.exchange(b"", good).refusal
        assert "one frame" in sender.exchange(*[good] * 50).refusal
        assert "one frame" in sender.exchange(good[:-1]).refusal
        empty_events = b"\x4a\x00" * 8_000_000
        assert "256 MiB" in sender.exchange(good + empty_events).refusal
        for _ in range(200):
            assert sender.exchange(chance.randbytes(chance.randrange(100))).refusal
        assert sender.exchange(good).sequence == 1
    assert [app["name"] for app in reports("apps", "--data", sidecar.data)] == ["MARK"]
    assert sidecar.stop() == 0
    log = sidecar.log.read_text()
    assert "refusals in all: batch 207" in log
    assert "\x1b" not in log
    assert log.count("\n") < 50


def test_an_oversized_frame_costs_only_its_connection(sidecar):
    with Sender(sidecar, "large") as sender:
        events = sender.socket.get_monitor_socket(zmq.EVENT_DISCONNECTED)
        sender.socket.send(sender.batch([app_start("x" * 17 * 2**20)]))
        assert events.poll(PATIENCE_S * 1000)
        events.close()
    deliver(sidecar, "small", whole_app())
    assert [app["id"] for app in reports("apps", "--data", sidecar.data)] == ["small"]


def test_without_room_nothing_is_acknowledged_until_there_is(sidecar):
    process, limit = sidecar.process.pid, resource.RLIMIT_FSIZE
    usual = resource.prlimit(process, limit)
    with Sender(sidecar, "app") as sender:
        batch = sender.batch(whole_app())
        resource.prlimit(process, limit, (8192, usual[1]))
        sender.socket.send(batch)
        await_log(sidecar, "could not store")
        assert reports("apps", "--data", sidecar.data) == []
        assert not sender.socket.poll(0)
        resource.prlimit(process, limit, usual)
        assert sender.exchange(batch).sequence == 1
    assert sidecar.report("app")["summary"]["tasks_succeeded"] == 8


def test_memory_does_not_follow_the_tasks_seen(sidecar):
    with Sender(sidecar, "app") as sender:
        sender.deliver([app_start()])
        sizes = []
        for number in range(100):
            sender.deliver(query(number, tasks=1000))
            sizes.append(own_memory_kib(sidecar))
    assert sidecar.report("app")["summary"]["tasks_succeeded"] == 100_000
    # Keeping even 16 bytes of each later task would show. The lows leave out a batch in hand.
    assert min(sizes[-10:]) - min(sizes[10:20]) < 1024
