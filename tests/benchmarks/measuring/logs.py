"""A real event log of TPC-DS query 72, grown, and the events that a listener would send for it."""

import functools
import subprocess
import tempfile
from pathlib import Path

from support.paths import SHARED, shared
from support.program import stagelight
from support.wire import Wire

QUERY_72 = SHARED / "corpus/public/dataproc-nds-q72/nds_q72_dataproc_2_2.zstd"

_scratch = tempfile.TemporaryDirectory(prefix="stagelight-logs-")


@functools.cache
def grown(repeat=1, widen=1):
    original = shared(QUERY_72.relative_to(SHARED))
    log = Path(_scratch.name, f"q72-{repeat}-{widen}")
    plain = subprocess.check_output(["zstd", "--decompress", "--stdout", original])
    with log.open("wb") as output:
        grow = shared("tools/grow-log"), f"--repeat={repeat}", f"--widen={widen}"
        subprocess.run(grow, input=plain, stdout=output, check=True)
    return log


@functools.cache
def real_events():
    with Wire() as wire:
        stagelight("import", "--connect", wire.endpoint, grown())
    [events] = wire.streams()
    return [event for event in events if not event.HasField("log_end")]


def tasks_in(events):
    return sum(event.HasField("task_end") for event in events)
