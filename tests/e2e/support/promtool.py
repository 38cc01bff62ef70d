"""Prometheus's own checker."""

from support.debian import unpacked
from support.program import output


def promtool(*arguments, **options):
    """Run it, and expect it to find no fault."""
    return output(unpacked("usr/bin/promtool", "promtool", "prometheus"), *arguments, **options)
