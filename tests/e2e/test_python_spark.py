"""`stagelight.configure()`, from the built wheel, on real Spark."""

import json

import pytest

from support import wheel
from support.paths import JOBS
from support.spark import CLUSTER, EVERY_SPARK, LOCAL, NEWEST, OLDER, Spark, as_words

pytestmark = pytest.mark.spark
long = pytest.mark.long


def spark_with_the_package(version, folder):
    """Spark's environment has neither protobuf nor ZeroMQ, which a driver does not need."""
    spark = Spark(version, folder)
    spark.env["PYTHONPATH"] = str(wheel.installed())
    return spark


def users_settings(spark):
    classes = spark.compile(JOBS / "UsersListener.java", JOBS / "UsersPlugin.java")
    return {
        "spark.extraListeners": "UsersListener",
        "spark.plugins": "UsersPlugin",
        "spark.driver.extraClassPath": classes,
        "spark.executor.extraClassPath": classes,
    }


@pytest.mark.parametrize(
    ("version", "launcher", "master"),
    [
        (OLDER, "spark-submit", LOCAL),
        pytest.param(NEWEST, "spark-submit", CLUSTER, marks=long),
        pytest.param(OLDER, "python", CLUSTER, marks=long),
        *(pytest.param(v, "python", LOCAL, marks=pytest.mark.every_spark) for v in EVERY_SPARK),
    ],
)
def test_the_listener_joins_the_users_own(version, launcher, master, sidecar, tmp_path):
    spark = spark_with_the_package(version, tmp_path)
    settings = {**users_settings(spark), "spark.master": master}
    job = JOBS / "configured.py", sidecar.ingest
    if launcher == "python":
        done = spark.run([spark.python, *job, *as_words(settings)])
    else:
        done = spark.submit(*job, settings=settings)

    plain, instrumented = json.loads(next(x for x in done.stdout.split("\n") if x[:2] == "[{"))
    assert plain["spark.extraListeners"] == "UsersListener,io.stagelight.StagelightListener"
    assert instrumented["spark.plugins"] == "UsersPlugin,io.stagelight.StagelightPlugin"
    assert done.stderr.count("the user's plugin started") >= 2
    assert done.stderr.count("the user's listener heard a job") >= 2
    assert "was not added" not in done.stderr
    for seen in plain, instrumented:
        report = sidecar.report(seen["spark.app.id"])
        assert (seen["total"], report["summary"]["tasks_succeeded"]) == (249500, 3)
        methods = {row["method"] for stage in report["stages"] for row in stage["operators"]}
        assert ("measured" in methods) == (seen is instrumented)


@long
def test_a_session_that_runs_already_is_left_as_it_is(tmp_path):
    spark = spark_with_the_package(NEWEST, tmp_path)
    (job := tmp_path / "job.py").write_text("""
import stagelight
from pyspark.sql import SparkSession
SparkSession.builder.getOrCreate()
print(stagelight.configure(SparkSession.builder).getOrCreate().range(5).count())""")
    done = spark.submit(job)
    assert done.stdout == "5\n" or "\n5\n" in done.stdout
    assert "was not added: Spark is running already" in done.stdout + done.stderr
