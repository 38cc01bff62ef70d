"""The subscribers of examples/subscribers, built as their Makefile says."""

import signal
import subprocess

import pytest

from support.packages import installed
from support.paths import ROOT
from support.program import output, wait_for
from support.sidecar import stream_of
from support.synthetic import deliver, whole_app

EXAMPLES = {
    "c": ("insights", ["./insights"]),
    "java": ("classes/Insights.class", ["java", "-cp", "classes:jars/*", "Insights"]),
}


@pytest.mark.parametrize("language", ["c", pytest.param("java", marks=pytest.mark.long)])
def test_it_prints_each_insight_once_across_a_crash(language, sidecar, tmp_path):
    target, command = EXAMPLES[language]
    (tmp_path / "include").symlink_to(installed() / "include")
    settings = f"OUT={tmp_path}", f"PROTO={tmp_path}/include", "CFLAGS=-Wall -Wextra -Werror"
    output("make", "-C", ROOT / "examples/subscribers", *settings, tmp_path / target)

    deliver(sidecar, "before", whole_app())
    printed = tmp_path / "printed"
    command = *command, sidecar.publish, sidecar.replay
    with printed.open("w") as out, subprocess.Popen(command, cwd=tmp_path, stdout=out) as process:
        try:
            wait_for(printed.read_text, "the catching up")
            sidecar.stop(signal.SIGKILL)
            deliver(sidecar.start(), "after", whole_app())
            expected = "".join(
                f"{m['app_id']} {m['kind']}: {m['insight']['title']}\n"
                for m in stream_of(sidecar)
                if "insight" in m
            )
            wait_for(lambda: len(printed.read_text()) >= len(expected), "the rest")
        finally:
            process.terminate()
    assert printed.read_text() == expected
