"""The build, installed and packed as users get it."""

import functools
import tempfile
from pathlib import Path

from support.paths import BUILD
from support.program import output

_scratch = tempfile.TemporaryDirectory(prefix="stagelight-packages-")


@functools.cache
def installed():
    """Return the prefix of a `cmake --install`."""
    prefix = Path(_scratch.name, "a prefix")
    output("cmake", "--install", BUILD, "--prefix", prefix)
    return prefix


@functools.cache
def packed(generator):
    """Return the package that CPack's DEB or TGZ makes."""
    folder = Path(_scratch.name, generator)
    cpack = "cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", folder
    output(*cpack, umask=0o077)
    [package] = folder.glob("stagelight*")
    return package
