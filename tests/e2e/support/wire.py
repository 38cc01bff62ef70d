"""A stand-in for the sidecar that keeps what the listener sends, byte for byte."""

import threading

import zmq

from support.schemas import ingest_pb2


class Router:
    """A ROUTER on a free port, which a subclass's `_serve` reads on a thread during a `with`."""

    def __init__(self):
        self._context = zmq.Context()
        self._sockets = []
        self._socket = self._open(zmq.ROUTER)
        self.endpoint = f"tcp://127.0.0.1:{self._socket.bind_to_random_port('tcp://127.0.0.1')}"
        self._thread = threading.Thread(target=self._run)

    def _open(self, kind):
        self._sockets.append(self._context.socket(kind))
        return self._sockets[-1]

    def _run(self):
        try:
            self._serve()
        except zmq.ContextTerminated:
            for socket in self._sockets:
                socket.close(linger=0)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._context.term()
        self._thread.join()


class Wire(Router):
    """Acknowledges every batch while it is open. Read it after it has closed."""

    def __init__(self):
        super().__init__()
        self.frames = []
        self._batches = {}

    def _serve(self):
        while True:
            peer, frame = self._socket.recv_multipart()
            self.frames.append(frame)
            batch = ingest_pb2.Batch.FromString(frame)
            stored = self._batches.setdefault(batch.sender_id, [])
            if batch.sequence == len(stored) + 1:
                stored.append(batch)
            ack = ingest_pb2.Ack(version=1, sender_id=batch.sender_id, sequence=len(stored))
            ack.app_id, ack.app_attempt = batch.app_id, batch.app_attempt
            self._socket.send_multipart([peer, ack.SerializeToString()])

    def streams(self):
        """Return each sender's events, in the order in which the senders first spoke."""
        return [
            [event for batch in batches for event in batch.events]
            for batches in self._batches.values()
        ]


def bodies(events, kind):
    """Return the bodies of one kind of event, such as "task_end"."""
    return [getattr(event, kind) for event in events if event.HasField(kind)]
