"""`serve --follow`: one sidecar gathers the results of others."""

import os
import random
import shutil
import signal
from contextlib import ExitStack

import pytest

from support.api import Api
from support.cluster import Hosts, Node, await_gathered, following, metric
from support.paths import shared
from support.program import reports, stagelight, wait_for
from support.sidecar import await_log, free_ports, stream_of
from support.synthetic import Sender, app_end, app_start, deliver, query, whole_app


@pytest.fixture
def start(tmp_path):
    """Start a sidecar of that name, which must stop cleanly after the test."""
    with ExitStack() as stack:
        yield lambda name, *options, **more: stack.enter_context(
            Node(tmp_path / name, *options, **more)
        )


def test_one_store_covers_the_nodes_and_outlives_them(start):
    nodes = start("one"), start("two")
    deliver(nodes[0], "early", whole_app(queries=3))
    gatherer = start("gatherer", *following(*nodes))
    # Its records take several replies.
    deliver(nodes[1], "large", whole_app(queries=1500, tasks=3), attempt="2")
    deliver(gatherer, "own", whole_app())
    own = stream_of(gatherer, "--app", "own")
    wait_for(lambda: len(stream_of(gatherer, "--kind", "app_summary")) == 3, "all three to end")
    gathered = [message for message in stream_of(gatherer) if message not in own]
    await_gathered(gatherer, [*stream_of(nodes[0]), *stream_of(nodes[1])], lambda _: gathered)
    assert metric(gatherer, "gathered_messages_total") == len(gathered)
    pages = "apps/early/queries/1", "apps/early/stages", "apps/early/insights"
    expected = [nodes[0].report("early"), nodes[1].report("large")]
    expected += [Api(nodes[0].http_port).get(page) for page in pages]
    for node in nodes:
        node.stop()

    found = [gatherer.report("early"), gatherer.report("large")]
    api = Api(gatherer.http_port)
    assert found + [api.get(page) for page in pages] == expected
    assert "data_skew" in api.fetch("/api/v1/overview").text
    assert metric(gatherer, 'queries_total{status="complete"}') == 3 + 1500 + 1
    stagelight("compare", "early", "own", "--data", gatherer.data)


@pytest.mark.long
def test_real_applications_read_the_same_on_the_gatherer(start):
    node = start("node")
    gatherer = start("gatherer", *following(node))
    logs = sorted(path for path in shared("corpus/public").glob("*/*") if path.name != "spark.json")
    stagelight("import", "--connect", node.ingest, *logs, status=None)
    await_gathered(gatherer, stream_of(node))
    ended = {message["app_id"] for message in stream_of(node, "--kind", "app_summary")}
    assert len(ended) > 10
    for app_id in ended:
        assert gatherer.report(app_id) == node.report(app_id)
    assert metric(gatherer, "followed_refusals_total") == 0


@pytest.mark.long
def test_an_endless_application_costs_what_is_new(start):
    node = start("node")
    gatherer = start("gatherer", *following(node))
    with Sender(node, "endless") as sender:

        def bytes_for(numbers):
            before = metric(gatherer, "gathered_bytes_total")
            sender.deliver([event for number in numbers for event in query(number)])
            await_gathered(gatherer, stream_of(node))
            return metric(gatherer, "gathered_bytes_total") - before

        sender.deliver(whole_app(queries=0)[:-1])
        first = bytes_for(range(10))
        bytes_for(range(10, 500))
        assert bytes_for(range(500, 510)) < 1.2 * first
    assert gatherer.report("endless")["executions"] == node.report("endless")["executions"]


@pytest.mark.parametrize("kills", [12, pytest.param(30, marks=pytest.mark.long)])
def test_each_message_is_there_once_whoever_is_killed(start, kills):
    nodes = start("one"), start("two")
    gatherer = start("gatherer", *following(*nodes))
    rolls = random.Random(8)
    for number in range(kills):
        deliver(nodes[number % 2], f"app-{number}", whole_app(queries=40))
        for victim in gatherer, *rolls.sample(nodes, number % 10 == 5):
            victim.stop(signal.SIGKILL)
            victim.start(wait=victim is not gatherer or rolls.random() < 0.7)
    gatherer.stop(signal.SIGKILL)
    gatherer.start()
    await_gathered(gatherer, [*stream_of(nodes[0]), *stream_of(nodes[1])])
    for number in range(kills):
        assert gatherer.report(f"app-{number}") == nodes[number % 2].report(f"app-{number}")


def test_applications_of_one_id_are_kept_apart(start):
    nodes = start("one"), start("two")
    gatherer = start("gatherer", *following(*nodes))
    for queries, sidecar in enumerate([gatherer, *nodes], 1):
        deliver(sidecar, "same", whole_app(queries))
    wait_for(lambda: len(stream_of(gatherer, "--kind", "app_summary")) == 3, "all three to end")
    one, two = (f"~{stream_of(node)[0]['store_id'][:8]}" for node in nodes)
    shown = reports("show", "same", "--data", gatherer.data)
    queries = {report["app"]["attempt"]: len(report["executions"]) for report in shown}
    assert queries == {None: 1, one: 2, two: 3}
    summaries = stream_of(gatherer, "--kind", "app_summary")
    assert {message["app_attempt"] for message in summaries} == set(queries)
    assert {message["app_summary"]["app"]["attempt"] for message in summaries} == set(queries)


def test_a_store_is_read_once_by_whatever_way_it_is_reached(start, tmp_path):
    node = start("node")
    deliver(node, "first", whole_app())
    spare_port = free_ports(3)[0]
    ways = node.publish, f"tcp://127.0.0.2:{spare_port}"
    pair = [Node(tmp_path / name) for name in ("left", "right")]
    for gatherer in pair:
        gatherer.options = *following(*pair), "--follow", ways[0], "--follow", ways[1]
    with pair[0], pair[1]:
        for gatherer in pair:
            await_gathered(gatherer, stream_of(node))
            await_log(gatherer, "that is this sidecar itself")
        node.stop()
        node.move_to("127.0.0.2", spare_port)
        deliver(node.start(), "second", whole_app())
        deliver(pair[0], "third", whole_app())
        for gatherer in pair:
            wait_for(lambda g=gatherer: len(stream_of(g, "--kind", "app_summary")) >= 3, "ends")
        third = stream_of(pair[0], "--app", "third")
        for gatherer in pair:
            await_gathered(gatherer, stream_of(node) + third)
            assert len(reports("apps", "--data", gatherer.data)) == 3
            assert gatherer.report("third") == pair[0].report("third")


def test_a_store_at_two_addresses_at_once_is_read_through_one(start, tmp_path):
    node = Node(tmp_path / "node")
    node.publish = f"ipc://{tmp_path}/stream"
    (tmp_path / "alias").symlink_to(tmp_path)
    with node:
        deliver(node, "app", whole_app())
        alias = "--follow", f"ipc://{tmp_path}/alias/stream"
        gatherer = start("gatherer", *following(node), *alias)
        await_log(gatherer, "it has the same store as")
        await_gathered(gatherer, stream_of(node))
        assert stream_of(node, "--connect", alias[1]) == stream_of(node)


def test_a_node_that_has_lost_its_store_or_part_of_it_is_said_so(start, tmp_path):
    node = start("node")
    gatherer = start("gatherer", *following(node))
    deliver(node, "first", whole_app())
    node.stop()
    shutil.copytree(node.data, tmp_path / "backup")
    deliver(node.start(), "second", whole_app())
    expected = stream_of(node)
    await_gathered(gatherer, expected)

    for sidecar in node, gatherer:
        sidecar.stop()
    shutil.rmtree(node.data)
    deliver(node.start(), "third", whole_app())
    expected += stream_of(node)
    await_gathered(gatherer.start(), expected)
    assert gatherer.log.read_text().count("the sidecar has a new store") == 1
    assert metric(gatherer, "followed_new_stores_total") == 1

    node.stop()
    node.data = tmp_path / "backup"
    kept = len(stream_of(node.start()))
    await_log(gatherer, f"the stream ends at message {kept}, before {2 * kept}")
    deliver(node, "fourth", whole_app())
    await_gathered(gatherer, expected + stream_of(node)[kept:])


def test_the_addresses_of_a_name_come_and_go(start, tmp_path):
    hosts, port = Hosts(tmp_path), free_ports(3)[0]
    addresses = [f"127.0.8.{number}" for number in (1, 2, 3)]
    nodes = [start(address, host=address, port=port) for address in addresses]
    for number, node in enumerate(nodes):
        deliver(node, f"app-{number}", whole_app())
    hosts.list("nodes.test", addresses[:2])
    names = "--follow", f"tcp://nodes.test:{port}", "--follow", f"tcp://absent.test:{port}"
    gatherer = start("gatherer", *names, launcher=hosts.launcher)
    expected = stream_of(nodes[0]) + stream_of(nodes[1])
    await_gathered(gatherer, expected)
    await_log(gatherer, f"absent.test:{port}: cannot find its addresses")

    hosts.list("nodes.test", addresses[1:])
    await_log(gatherer, f"nodes.test at {nodes[0].publish}: the name no longer has this address")
    await_gathered(gatherer, expected + stream_of(nodes[2]))
    wait_for(lambda: metric(gatherer, 'followed_sidecars{state="up"}') == 2, "two to be up")


def test_a_name_that_takes_for_ever_to_look_up_delays_nothing(start, tmp_path):
    hosts = Hosts(tmp_path)
    hosts.file.unlink()
    os.mkfifo(hosts.file)
    node = start("node")
    stuck = "--follow", f"tcp://stuck.test:{free_ports(3)[0]}"
    gatherer = start("gatherer", *stuck, *following(node), launcher=hosts.launcher)
    deliver(node, "app", whole_app())
    await_gathered(gatherer, stream_of(node))
    deliver(gatherer, "own", whole_app())
    assert "stuck.test" not in gatherer.log.read_text()


def test_a_regression_is_judged_against_the_whole_cluster(start):
    def nightly(night, slowdown=1):
        events = [app_start("nightly"), *query(night), app_end()]
        events[-2].sql_end.time_unix_ms += 61_000 * (slowdown - 1)
        for event in events:
            if event.HasField("task_end"):
                event.task_end.metrics.input_bytes = 1 << 20
        return events

    nodes = [start(f"node-{number}") for number in range(3)]
    gatherer = start("gatherer", *following(*nodes))
    for night in range(6):
        deliver(nodes[night % 3], f"night-{night}", nightly(night))
    await_gathered(gatherer, [message for node in nodes for message in stream_of(node)])
    deliver(nodes[0], "slow", nightly(6, slowdown=4))
    wait_for(lambda: stream_of(gatherer, "--app", "slow", "--kind", "app_summary"), "its end")

    assert stream_of(nodes[0], "--kind", "regression") == []
    [raised] = stream_of(gatherer, "--kind", "regression")
    assert (raised["app_id"], raised["origin_store_id"]) == ("slow", "")
    assert raised["insight"] in gatherer.report("slow")["insights"]


def test_a_gatherer_that_is_turned_away_says_why_and_tries_again(start, tmp_path):
    node_key, own_key = (stagelight("keygen", tmp_path / n).stdout for n in ("n.key", "g.key"))
    allow = tmp_path / "allow"
    allow.write_text(node_key)
    node = Node(tmp_path / "node")
    with node:
        deliver(node, "app", whole_app())
        expected = stream_of(node)
    node.options = "--key", tmp_path / "n.key", "--allow", allow
    with node:
        keys = "--key", tmp_path / "g.key", "--server-key", tmp_path / "n.key.pub"
        gatherer = start("gatherer", *following(node), *keys)
        await_log(gatherer, f"its allow-list lacks this client's key, {own_key.strip()}")
        tail = "tail", "--no-follow", "--connect", node.publish
        assert "it needs keys" in stagelight(*tail, status=1).stderr
        allow.write_text(node_key + own_key)
        await_gathered(gatherer, expected)
        assert stream_of(node, *keys) == expected


@pytest.mark.long
def test_a_running_application_is_lost_while_its_node_is(start):
    nodes = start("stays"), start("goes")
    gatherer = start("gatherer", *following(*nodes), "--lost-after", "1s")

    def marks():
        summaries = stream_of(gatherer, "--kind", "app_summary")
        return [(each["app_id"], each["app_summary"]["app"]["lost"]) for each in summaries]

    with Sender(nodes[0], "idle") as idle, Sender(nodes[1], "away") as away:
        for sender in idle, away:
            sender.deliver(whole_app()[:-1])
        deliver(nodes[1], "ended", whole_app())
        await_gathered(gatherer, stream_of(nodes[0]) + stream_of(nodes[1]))
        nodes[1].process.send_signal(signal.SIGSTOP)
        wait_for(lambda: len(marks()) > 1, "the application to be marked")
        app = gatherer.report("away")["app"]
        assert (app["lost"], app["missing"]) == (
            True,
            ["its node stopped answering before its end"],
        )
        nodes[1].process.send_signal(signal.SIGCONT)
        wait_for(lambda: len(marks()) > 2, "the mark to be taken back")
        away.deliver(list(query(1)))
        wait_for(lambda: len(gatherer.report("away")["executions"]) == 2, "its next query")
    assert marks() == [("ended", False), ("away", True), ("away", False)]
    assert gatherer.report("away") == nodes[1].report("away")
