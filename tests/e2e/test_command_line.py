"""Wrong usage, help, and finding the jar."""

import re
import shutil
import subprocess

import pytest

from support.paths import PROGRAM
from support.program import stagelight


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("sevre", "no command 'sevre'"),
        ("show", "needs APP"),
        ("show a b", "unexpected argument 'b'"),
        ("show a --data", "--data needs a value"),
        ("show a --format yaml", "takes text|json"),
        ("show a --stage -1", "whole number"),
        ("apps --colour", "no option --colour"),
        ("tail --connect node:7811", "tcp://HOST:PORT"),
        ("tail --connect ipc://a --after 1 --from now", "not both"),
        ("serve --set data_skew", "KIND.SETTING=VALUE"),
        ("serve --set data_skw.ratio=3", "data_skw"),
    ],
)
def test_wrong_usage_is_named(arguments, complaint):
    assert complaint in stagelight(*arguments.split(), status=2).stderr


def test_every_command_has_help():
    names = re.findall(r"^  (\w+) ", stagelight("--help").stdout, re.MULTILINE)
    assert {"serve", "tail", "apps", "show", "jar", "rules"} <= set(names)
    for name in names:
        assert stagelight(name, "--help").stdout.startswith(f"Usage: stagelight {name}")
    assert re.fullmatch(r"stagelight \d+\.\d+\.\d+\n", stagelight("--version").stdout)
    assert "data_skew" in stagelight("rules").stdout


def test_the_jar_is_found_from_an_installed_program(tmp_path):
    for folder in "bin", "share/stagelight":
        (tmp_path / folder).mkdir(parents=True)
    command = [shutil.copy(PROGRAM, tmp_path / "bin"), "jar"]
    assert subprocess.run(command, capture_output=True, check=False).returncode == 1
    (jar := tmp_path / "share/stagelight/stagelight.jar").touch()
    assert subprocess.check_output(command, text=True) == f"{jar}\n"
