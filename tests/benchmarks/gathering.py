"""Measures what gathering costs: for each query of real event logs, and for each of many nodes.

All the sidecars are real, run on this machine, and talk under CURVE. It needs root, to give the
gatherer a hosts file of its own.
"""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from support.cluster import Hosts, Node, following, metric
from support.program import stagelight, wait_for
from support.sidecar import free_ports, stream_of
from support.usage import cpu_s, disk_bytes, own_memory_mb

IDLE_S = 20


def await_metric(sidecar, name, least):
    def is_reached():
        time.sleep(0.2)  # Asking costs the sidecar something too.
        return metric(sidecar, name) >= least

    wait_for(is_reached, name)


def for_each(nodes, action):
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(action, nodes))


def make_keys(folder):
    """Return the options of a node and of a client."""
    for name in "node", "client":
        stagelight("keygen", folder / name)
    node = "--key", folder / "node", "--allow", folder / "client.pub"
    return node, ("--key", folder / "client", "--server-key", folder / "node.pub")


def measure_queries(folder, logs):
    node_keys, keys = make_keys(folder)
    with Node(folder / "one", *node_keys) as node:
        stagelight("import", "--connect", node.ingest, *keys, *logs, status=None)
        stream = stream_of(node, *keys)
        queries = sum("query_summary" in message for message in stream)
        before_s = cpu_s(node)
        with Node(folder / "gatherer", *following(node), *keys) as gatherer:
            await_metric(gatherer, "gathered_messages_total", len(stream))
            insights = sum("insight" in message for message in stream)
            print(
                f"{queries} queries, {len(stream)} messages, {insights} insights. For each query:"
            )
            print(f"  gatherer's CPU  {cpu_s(gatherer) / queries * 1000:.2f} ms")
            print(f"  node's CPU      {(cpu_s(node) - before_s) / queries * 1000:.2f} ms")
            sent = metric(gatherer, "gathered_bytes_total")
            print(f"  network         {sent / queries / 1000:.1f} kB")
            print(f"  gatherer's disk {disk_bytes(gatherer) / queries / 1000:.1f} kB")


def measure_idle(gatherer, nodes):
    before = cpu_s(gatherer), sum(map(cpu_s, nodes))
    time.sleep(IDLE_S)
    own = (cpu_s(gatherer) - before[0]) / IDLE_S
    each = (sum(map(cpu_s, nodes)) - before[1]) / IDLE_S / len(nodes)
    files = len(list(Path(f"/proc/{gatherer.process.pid}/fd").iterdir()))
    print(f"  idle gatherer   {own:.1%} of a core, {own_memory_mb(gatherer):.0f} MB, {files} files")
    print(f"  idle node       {each:.3%} of a core, {own_memory_mb(nodes[0]):.1f} MB")


def measure_nodes(folder, count, log, stack):
    node_keys, keys = make_keys(folder)
    hosts, port = Hosts(folder), free_ports(3)[0]
    addresses = [f"127.1.{number // 250}.{number % 250 + 1}" for number in range(count)]
    hosts.list("nodes.test", addresses)
    nodes = [Node(folder / each, *node_keys, host=each, port=port) for each in addresses]
    for node in nodes:
        node.http = "off"
    stack.callback(for_each, nodes, lambda node: node.process and node.stop())
    for_each(nodes, Node.start)
    follow = "--follow", f"tcp://nodes.test:{port}"
    gatherer = Node(folder / "gatherer", *follow, *keys, launcher=hosts.launcher)

    print(f"{count} nodes under one name:")
    start = time.monotonic()
    await_metric(stack.enter_context(gatherer), 'followed_sidecars{state="up"}', count)
    print(f"  all followed in {time.monotonic() - start:.1f} s")
    measure_idle(gatherer, nodes)

    gatherer.stop()
    for_each(nodes, lambda node: stagelight("import", "--connect", node.ingest, *keys, log))
    stream = stream_of(nodes[0], *keys)
    queries = count * sum("query_summary" in message for message in stream)
    start = time.monotonic()
    await_metric(gatherer.start(), "gathered_messages_total", count * len(stream))
    took = f"{time.monotonic() - start:.1f} s, {cpu_s(gatherer):.1f} s of CPU"
    took += f", {own_memory_mb(gatherer):.0f} MB"
    print(f"  after a restart {queries} queries gathered in {took}")
    assert metric(gatherer, "gathered_messages_total") == count * len(stream)
    assert metric(gatherer, "followed_refusals_total") == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1000)
    parser.add_argument("--node-log", required=True, help="a small log that every node imports")
    parser.add_argument("logs", nargs="+", help="the logs whose queries are measured")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure_queries(Path(folder), arguments.logs)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        measure_nodes(Path(folder), arguments.nodes, arguments.node_log, stack)


if __name__ == "__main__":
    main()
