"""TPC-H's tables from tpchgen-cli and its queries from Spark's own tests, kept in the cache."""

import subprocess
import sys
import zipfile

from support.cache import cached, fetch_jar

GENERATOR = "tpchgen-cli==4.0.0"
SPARK_TESTS = "org.apache.spark:spark-sql_2.12:3.3.4:jar:tests"


def tables(scale):
    def make(scratch):
        subprocess.run([sys.executable, "-m", "venv", scratch / "venv"], check=True)
        subprocess.run([scratch / "venv/bin/pip", "install", "--quiet", GENERATOR], check=True)
        options = f"--scale-factor={scale}", f"--output-dir={scratch / 'tables'}"
        subprocess.run([scratch / "venv/bin/tpchgen-cli", "parquet", *options], check=True)
        return scratch / "tables"

    return cached(f"tpch-{scale}", make)


def queries():
    def make(scratch):
        with zipfile.ZipFile(fetch_jar(scratch, SPARK_TESTS)) as jar:
            jar.extractall(scratch, [name for name in jar.namelist() if name.startswith("tpch/")])
        return scratch / "tpch"

    return cached("tpch-queries", make)
