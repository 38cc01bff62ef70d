"""Sidecars on hosts of their own, the names that list them, and what a gathering one must hold."""

from support.api import Api
from support.program import need, wait_for
from support.sidecar import Sidecar, stream_of


class Node(Sidecar):
    """A sidecar that publishes on `host`, and is started through `launcher`.

    Its ingest endpoint is a path, which a test can reach in any network namespace.
    """

    def __init__(self, folder, *options, host="127.0.0.1", port=None, launcher=()):
        super().__init__(folder, *options)
        self.launcher = launcher
        self.ingest = f"ipc://{folder}/ingest"
        self.move_to(host, port or self.ports[1])

    def move_to(self, host, port):
        self.publish, self.replay = f"tcp://{host}:{port}", f"tcp://{host}:{port + 2}"

    def start(self, wait=True):
        self.starts = self.log.read_text().count("ready: ") if self.log.exists() else 0
        self._spawn(self.launcher)
        if wait:
            wait_for(self._is_ready, "the sidecar to listen")
        return self

    def _is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        return self.log.read_text().count("ready: ") > self.starts


def following(*nodes):
    return [word for node in nodes for word in ("--follow", node.publish)]


class Hosts:
    """A hosts file that is all that a program started through `launcher` knows of names."""

    def __init__(self, folder):
        need("unshare", "--mount", "true")
        self.file, switch = folder / "hosts", folder / "nsswitch.conf"
        self.file.touch()
        switch.write_text("hosts: files\n")
        script = 'mount --bind "$0" /etc/hosts && mount --bind "$1" /etc/nsswitch.conf && shift'
        shell = "sh", "-c", f'{script} && RESOLV_MULTI=on exec "$@"', self.file, switch
        self.launcher = "unshare", "--mount", *shell

    def list(self, name, addresses):
        self.file.write_text("".join(f"{address} {name}\n" for address in addresses))


def metric(sidecar, name):
    return Api(sidecar.http_port).metrics()[name]


def as_first_published(message):
    """Return a message, which may have been gathered, as its first store has it."""
    if not message["origin_store_id"]:
        return message
    place = {"store_id": message["origin_store_id"], "sequence": message["origin_sequence"]}
    return message | place | {"origin_store_id": "", "origin_sequence": 0}


def by_store(messages):
    """Return each store's messages, in the order in which they came."""
    stores = {}
    for message in map(as_first_published, messages):
        stores.setdefault(message["store_id"], []).append(message)
    return stores


def await_gathered(gatherer, messages, read=stream_of):
    """Check that the gatherer comes to have just these, each once and in its store's order."""
    wait_for(lambda: len(read(gatherer)) >= len(messages), "the messages to be gathered")
    assert by_store(read(gatherer)) == by_store(messages)
