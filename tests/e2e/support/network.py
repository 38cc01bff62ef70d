"""Hosts as network namespaces around one bridge, with no way out of it."""

import contextlib
import os
import signal
import subprocess
import uuid

from support.program import need


def ip(*words):
    return subprocess.check_output(["ip", *words], text=True)


class Host:
    def __init__(self, namespace, number):
        self.namespace = namespace
        self.address = f"10.213.0.{number + 1}"
        self.launcher = "ip", "netns", "exec", namespace

    def ip(self, command):
        ip("-n", self.namespace, *command.split())


class Network:
    """A hub, which holds the bridge, and nodes. What still runs in them at the end is killed."""

    def __init__(self, nodes):
        need("unshare", "--net", "--mount", "true")
        name = f"stagelight-{uuid.uuid4().hex[:8]}"
        self.hub, *self.nodes = (Host(f"{name}-{n}", n) for n in range(nodes + 1))
        self._undo = contextlib.ExitStack()

    def __enter__(self):
        with self._undo:
            for host in self.hub, *self.nodes:
                ip("netns", "add", host.namespace)
                self._undo.callback(self._remove, host)
                host.ip("link set lo up")
            self.hub.ip("link add name eth0 up type bridge")
            for number, node in enumerate(self.nodes):
                self.hub.ip(f"link add port{number} type veth peer eth0 netns {node.namespace}")
                self.hub.ip(f"link set port{number} master eth0 up")
                node.ip("link set eth0 up")
            for host in self.hub, *self.nodes:
                host.ip(f"address add {host.address}/24 dev eth0")
            self._undo = self._undo.pop_all()
        return self

    def cut_off(self, number):
        """Packets vanish both ways, and no connection is closed."""
        self.hub.ip(f"link set port{number} down")

    def restore(self, number):
        self.hub.ip(f"link set port{number} up")

    @staticmethod
    def _remove(host):
        for pid in ip("netns", "pids", host.namespace).split():
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
        ip("netns", "delete", host.namespace)

    def __exit__(self, *error):
        self._undo.close()
