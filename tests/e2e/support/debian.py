"""Programs from Debian packages that should not be installed on a developer's machine."""

import subprocess
from pathlib import Path

import pytest

from support.cache import cached


def unpacked(path, *packages):
    """Return a file of the first of these packages that the system offers.

    Installing them would start a server, or replace a program that the developer has.
    """

    def make(scratch):
        offered = [p for p in packages if subprocess.check_output(["apt-cache", "madison", p])]
        if not offered:
            pytest.skip(f"apt offers none of {packages}")
        subprocess.run(["apt-get", "-qq", "download", offered[0]], cwd=scratch, check=True)
        subprocess.run(["dpkg-deb", "-x", *scratch.glob("*.deb"), scratch], check=True)
        return next(scratch.rglob(path))

    return cached(Path(path).name, make)
