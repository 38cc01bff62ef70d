"""Three nodes under CURVE, of which one is cut off for a while, and two who hear them all."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from support import wheel
from support.cluster import Hosts, Node, await_gathered
from support.keys import Key
from support.network import Network
from support.paths import JOBS, PROGRAM
from support.program import json_lines, reports, wait_for
from support.sidecar import await_log
from support.spark import NEWEST, Spark, listener_settings
from support.synthetic import Sender, app_end, query, whole_app

PHASES = "before", "during", "after"
INGEST, PUBLISH, MASTER = 17810, 17811, 17077


class Cluster:
    """The nodes share one key. The gatherer and the subscriber are on the hub."""

    def __init__(self, folder, stack, ingest=None):
        self.folder, self.stack = folder, stack
        self.network = stack.enter_context(Network(3))
        self.node_key, self.client_key = Key(folder / "node.key"), Key(folder / "client.key")
        (folder / "allow").write_text(self.client_key.public_file.read_text())
        self.hosts = {}
        self.nodes = [
            self._sidecar(f"node-{number}", host, "--key", self.node_key.file, ingest=ingest)
            for number, host in enumerate(self.network.nodes)
        ]
        names = Hosts(folder)
        names.list("nodes.test", [host.address for host in self.network.nodes])
        follow = "--follow", f"tcp://nodes.test:{PUBLISH}", "--server-key", self.node_key.public
        follow += "--lost-after", "1h"  # It is to add no message of its own, however slow the test.
        follow += "--key", self.client_key.file
        self.gatherer = self._sidecar("gatherer", self.network.hub, *follow, names=names.launcher)
        self.heard = folder / "subscriber.log"
        script = JOBS / "print_insights.py", self.client_key.file, self.node_key.public
        command = sys.executable, *script, *(node.publish for node in self.nodes)
        env = {**os.environ, "PYTHONPATH": str(wheel.installed())}
        self.spawn(self.network.hub, command, self.heard, env=env, stderr=None)

    def _sidecar(self, name, host, *options, names=(), ingest=None):
        place = {"host": host.address, "port": PUBLISH, "launcher": (*host.launcher, *names)}
        sidecar = Node(self.folder / name, *options, "--allow", self.folder / "allow", **place)
        sidecar.ingest = ingest or sidecar.ingest
        self.hosts[sidecar] = host
        return self.stack.enter_context(sidecar)

    def spawn(self, host, command, log, **options):
        with log.open("w") as out:
            options = {"stdout": out, "stderr": out, "cwd": self.folder, **options}
            process = subprocess.Popen([*host.launcher, *map(str, command)], **options)
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)

    def stream_of(self, sidecar):
        """Read it on its own host, which works during the cut too."""
        own_key = self.client_key if sidecar is self.gatherer else self.node_key
        tail = PROGRAM, "tail", "--no-follow", "--format", "json", "--connect", sidecar.publish
        command = *self.hosts[sidecar].launcher, *tail, *self.client_key.options(own_key)
        return json_lines(subprocess.check_output(command, text=True))

    def heard_places(self):
        return sorted(map(tuple, json_lines(self.heard.read_text().rpartition("\n")[0])))


def places_of_insights(messages):
    return sorted(
        (each["store_id"], each["sequence"], each["insight"]["id"], each["insight"]["revision"])
        for each in messages
        if "insight" in each
    )


def cut_one_node_off(cluster, run_phase):
    """`run_phase` returns once each node has all of that phase, or after the last, the end."""

    def await_both(messages):
        await_gathered(cluster.gatherer, messages, cluster.stream_of)
        places = places_of_insights(messages)
        wait_for(lambda: len(cluster.heard_places()) >= len(places), "the subscriber")
        assert cluster.heard_places() == places

    def streams():
        return [cluster.stream_of(node) for node in cluster.nodes]

    run_phase("before")
    before = streams()
    await_both([message for stream in before for message in stream])

    cluster.network.cut_off(0)
    run_phase("during")
    await_log(cluster.gatherer, f"{cluster.nodes[0].publish}: no answer")
    during = streams()
    await_both(before[0] + during[1] + during[2])

    cluster.network.restore(0)
    run_phase("after")
    after = streams()
    await_both([message for stream in after for message in stream])
    for earlier, later in zip(before + during, during + after, strict=True):
        assert 0 < len(places_of_insights(earlier)) < len(places_of_insights(later))
    for node in cluster.nodes:
        [app] = reports("apps", "--data", node.data)
        assert app["complete"]
        assert cluster.gatherer.report(app["id"]) == node.report(app["id"])
    print(f"{len(cluster.heard_places())} insights among {sum(map(len, after))} messages")


def test_with_made_up_applications(tmp_path):
    with ExitStack() as stack:
        cluster = Cluster(tmp_path, stack)
        keys = cluster.client_key.socket_options(cluster.node_key)
        senders = []
        for number, node in enumerate(cluster.nodes):
            senders.append(sender := stack.enter_context(Sender(node, f"app-{number}", **keys)))
            sender.deliver(whole_app(queries=0)[:-1])

        def run_phase(phase):
            events = list(query(PHASES.index(phase)))
            events[0].sql_start.description = phase
            for sender in senders:
                sender.deliver(events + [app_end()] * (phase == PHASES[-1]))

        cut_one_node_off(cluster, run_phase)


class Standalone:
    """Spark's own cluster manager. Each worker has a resource by which work is placed on it."""

    def __init__(self, cluster):
        self.cluster, self.spark = cluster, Spark(NEWEST, cluster.folder)
        hub = cluster.network.hub
        self.master = f"spark://{hub.address}:{MASTER}"
        self._daemon(hub, "master.Master", "--port", MASTER)
        for number, host in enumerate(cluster.network.nodes):
            resource = {"componentName": "spark.worker", "resourceName": f"node{number}"}
            file = cluster.folder / f"resources-{number}.json"
            file.write_text(json.dumps([{"id": resource, "addresses": ["0", "1"]}]))
            java = f"-Dspark.worker.resource.node{number}.amount=2"
            java += f" -Dspark.worker.resourcesFile={file}"
            size = "--cores", 4, "--memory", "4g", "--work-dir", cluster.folder / f"work-{number}"
            self._daemon(host, "worker.Worker", *size, self.master, java=java)
        self.jar = cluster.folder / "phases.jar"
        classes = self.spark.compile(JOBS / "Phases.java")
        subprocess.run(["jar", "cf", self.jar, "-C", classes, "."], check=True)
        log = cluster.folder / f"{hub.address}.log"
        wait_for(lambda: log.read_text().count("Registering worker") >= 3, "the workers")

    def _env(self, host):
        own = {"SPARK_LOCAL_IP": host.address, "SPARK_LOCAL_HOSTNAME": host.address}
        return self.spark.env | own | {"SPARK_SCALA_VERSION": "2.13"}

    def _daemon(self, host, name, *options, java=""):
        # It must not give up on a worker during the cut, however slow the machine is.
        java += " -XX:TieredStopAtLevel=1 -Dspark.worker.timeout=600"
        command = self.spark.home / "bin/spark-class", f"org.apache.spark.deploy.{name}"
        env = self._env(host) | {"SPARK_DAEMON_JAVA_OPTS": java}
        log = self.cluster.folder / f"{host.address}.log"
        self.cluster.spawn(host, [*command, "--host", host.address, *options], log, env=env)

    def submit(self, driver, executor):
        cluster, host = self.cluster, self.cluster.network.nodes[driver]
        settings = listener_settings(cluster.nodes[driver].ingest) | {
            "spark.stagelight.keyFile": cluster.client_key.file,
            "spark.stagelight.serverKey": cluster.node_key.public,
            "spark.master": self.master,
            "spark.submit.deployMode": "cluster",
            "spark.driver.host": host.address,
            "spark.driver.bindAddress": host.address,
            f"spark.driver.resource.node{driver}.amount": 1,
            f"spark.executor.resource.node{executor}.amount": 1,
            "spark.executor.cores": 2,
            "spark.cores.max": 2,
        }
        job = "--class", "Phases", self.jar, *(cluster.folder / phase for phase in PHASES)
        command = *host.launcher, *self.spark.command(*job, settings=settings)
        self.spark.run(command, env=self._env(host))


@pytest.mark.long
@pytest.mark.spark
def test_with_spark_standalone(tmp_path):
    with ExitStack() as stack:
        cluster = Cluster(tmp_path, stack, ingest=f"tcp://127.0.0.1:{INGEST}")
        standalone = Standalone(cluster)
        # The node that is cut off has its own executor, so that its application goes on.
        for driver, executor in (0, 0), (1, 2), (2, 1):
            standalone.submit(driver, executor)

        def has_all_of(phase, node):
            stream = cluster.stream_of(node)
            if phase == PHASES[-1]:
                return any(message["kind"] == "app_summary" for message in stream)
            ends = [message["query_summary"] for message in stream if "query_summary" in message]
            return any((end["description"], end["status"]) == (phase, "failed") for end in ends)

        def run_phase(phase):
            (tmp_path / phase).touch()
            for node in cluster.nodes:
                wait_for(lambda node=node: has_all_of(phase, node), f"the phase {phase!r}")

        cut_one_node_off(cluster, run_phase)
