"""Server-sent events: every message once, across restarts, and at no cost to anybody else."""

import contextlib
import re
import shutil
import signal
import socket
from itertools import islice
from pathlib import Path

import pytest

from support.program import wait_for
from support.sidecar import stream_of
from support.synthetic import Sender, app_start, deliver, query, whole_app


def until_the_end_of(app_id, events):
    heard = []
    while not heard or (heard[-1].data["kind"], heard[-1].data["app_id"]) != (
        "app_summary",
        app_id,
    ):
        heard.append(next(events))
    return heard


def test_a_client_resumes_across_a_crash_and_hears_each_message_once(sidecar, api):
    deliver(sidecar, "before", whole_app())
    start = len(stream_of(sidecar))
    with api.events() as events:
        deliver(sidecar, "during", whole_app(queries=3))
        heard = list(islice(events, 2))
    sidecar.stop(signal.SIGKILL)
    sidecar.start()
    deliver(sidecar, "after", whole_app(queries=150))
    with api.events(heard[-1].id) as events:
        heard += until_the_end_of("after", events)
    assert [event.data for event in heard] == stream_of(sidecar)[start:]
    with api.events(after=heard[0].id) as events:
        assert next(events) == heard[1]


def test_filters(sidecar, api):
    deliver(sidecar, "many", whole_app(queries=150))
    deliver(sidecar, "one", whole_app())
    with api.events(from_="oldest", app="one", kind="insight") as events:
        assert (next(events).data["kind"]) == "data_skew"
    with api.events(from_="oldest", kind="app_summary") as events:
        assert [event.data["app_id"] for event in islice(events, 2)] == ["many", "one"]


def test_a_client_is_told_of_another_store_and_of_an_older_copy(sidecar, api):
    deliver(sidecar, "first", whole_app())
    with api.events(from_="oldest") as events:
        last = until_the_end_of("first", events)[-1]
    with api.events(f"{last.data['store_id']}-99") as events:
        notice = next(events)
        assert (notice.name, notice.data["rewound"], notice.id) == ("notice", True, last.id)

    sidecar.stop()
    shutil.rmtree(sidecar.data)
    sidecar.start()
    deliver(sidecar, "second", whole_app())
    with api.events(last.id) as events:
        notice, first = islice(events, 2)
    assert (notice.name, notice.data["store_changed"]) == ("notice", True)
    assert (first.data["app_id"], first.data["sequence"]) == ("second", 1)
    assert api.fetch("/api/v1/stream", {"Last-Event-ID": "nonsense"}).status == 400


def test_changes_tell_of_work_that_has_not_ended(sidecar, api):
    with api.events(path="changes") as changes:
        next(changes)
        deliver(sidecar, "app", [app_start()])
        next(changes)
        assert api.get("apps")["total"] == 1


def test_a_stalled_client_holds_up_neither_ingest_nor_the_growth_of_the_store(sidecar, api):
    first_size = (sidecar.data / "data.mdb").stat().st_size
    with socket.socket() as stalled, Sender(sidecar, "app") as sender:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stalled.connect(("127.0.0.1", sidecar.http_port))
        stalled.sendall(b"GET /api/v1/stream HTTP/1.1\r\nHost: localhost\r\n\r\n")
        wait_for(lambda: api.metrics()["http_streams"] == 1, "the stream")
        for number in range(200):
            events = list(query(number, tasks=1))
            events[0].sql_start.description = "x" * 100_000
            sender.deliver(events)
        assert (sidecar.data / "data.mdb").stat().st_size >= 4 * first_size
        assert api.get("apps/app/queries")["total"] == 200
        assert api.metrics()["http_streams"] == 1


def test_streams_are_limited_and_one_that_is_left_is_freed_at_once(sidecar, api):
    with contextlib.ExitStack() as stack:
        for _ in range(256):
            stack.enter_context(api.events())
        assert api.fetch("/api/v1/stream").status == 429
        assert api.get("/healthz")["ok"]
    wait_for(lambda: api.metrics()["http_streams"] == 0, "the streams to close")
    with api.events() as events:
        assert sidecar.stop() == 0
        assert list(events) == []


def test_no_thread_wakes_while_a_stream_waits(sidecar, api):
    def wakings():
        threads = Path(f"/proc/{sidecar.process.pid}/task").glob("*/status")
        return [re.findall(r"ctxt_switches:\s*(\d+)", thread.read_text()) for thread in threads]

    def is_still():
        before = wakings()
        with pytest.raises(TimeoutError):
            waiting.recv(1)
        return wakings() == before

    with socket.create_connection(("127.0.0.1", sidecar.http_port)) as waiting:
        waiting.sendall(b"GET /api/v1/stream HTTP/1.0\r\nHost: localhost\r\n\r\n")
        heard = b""
        while not heard.endswith(b"-0\n\n"):
            heard += waiting.recv(1)
        waiting.settimeout(1.2)
        assert any(is_still() for _ in range(3))
