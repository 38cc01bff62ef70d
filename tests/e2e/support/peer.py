"""A client that writes ZeroMQ's bytes by hand, so that it can do what no library would."""

import resource
import socket
from contextlib import suppress

from support.program import PATIENCE_S

MORE, LONG, COMMAND = 1, 2, 4
GREETING = (b"\xff" + bytes(8) + b"\x7f\x03\x00NULL").ljust(64, b"\0")


def header(size, flags=0):
    return bytes([flags | LONG]) + size.to_bytes(8) if size > 255 else bytes([flags, size])


def frame(body, flags=0):
    return header(len(body), flags) + body


def dial(endpoint):
    scheme, place = endpoint.split("://")
    peer = socket.socket(socket.AF_UNIX if scheme == "ipc" else socket.AF_INET)
    peer.settimeout(PATIENCE_S)
    peer.connect(place if scheme == "ipc" else ("127.0.0.1", int(place.split(":")[-1])))
    return peer


def greeted(endpoint, socket_type=b"DEALER"):
    """Return a connection whose handshake is done."""
    peer = dial(endpoint)
    peer.sendall(GREETING)
    read(peer, len(GREETING))
    ready = b"\x05READY\x0bSocket-Type" + len(socket_type).to_bytes(4) + socket_type
    peer.sendall(frame(ready, COMMAND))
    read_frame(peer)
    return peer


def read(peer, size):
    data = b""
    while len(data) < size:
        data += (more := peer.recv(size - len(data)))
        assert more, "the connection was closed"
    return data


def read_frame(peer):
    [flags] = read(peer, 1)
    return read(peer, int.from_bytes(read(peer, 8 if flags & LONG else 1)))


def await_hang_up(peer):
    with peer, suppress(ConnectionError):
        while peer.recv(2**16):
            pass


def send_until_cut(peer, chunks):
    with peer, suppress(ConnectionError):
        for chunk in chunks:
            peer.sendall(chunk)
        raise AssertionError("all of it was taken")


def limit_files(count):
    """Return a `preexec_fn`. A sidecar takes a twelfth as many connections at each socket."""
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (count, count))
