"""The set-up scripts, on a made-up node with mocks of the platform's tools and no network."""

import shutil

import pytest

from support.packages import packed
from support.paths import JAR, JOBS, ROOT
from support.program import reports
from support.spark import NEWEST, Spark
from support.systems import bare_system

# How each is started, and where its Spark takes jars from.
PLATFORMS = {
    "emr": ("/emr.sh s3://bucket/archive", "/usr/lib/spark/jars"),
    "dataproc": ("/dataproc.sh", "/usr/lib/spark/jars"),
    "databricks": ("STAGELIGHT_ARCHIVE=/archive /databricks.sh", "/databricks/jars"),
}
GAVE_UP = "Stagelight was not set up"


@pytest.fixture
def node(tmp_path):
    node = bare_system(tmp_path)
    for script in (ROOT / "deploy/cloud").glob("*.sh"):
        shutil.copy(script, node.root)
    shutil.copy(packed("TGZ"), node.path("/archive"))
    node.program("/usr/bin/sudo", 'exec "$@"')
    node.program("/usr/bin/aws", '[ "$*" = "s3 cp s3://bucket/archive -" ] && cat /archive')
    node.program("/usr/bin/gcloud", '[ "$*" = "storage cat gs://bucket/a" ] && cat /archive')
    node.program(
        "/usr/share/google/get_metadata_value",
        '[ "$*" = attributes/stagelight-archive ] && printf gs://bucket/a',
    )
    return node


@pytest.mark.parametrize("platform", ["emr", "dataproc"])
def test_with_systemd_the_service_is_started(node, platform):
    command, jars = PLATFORMS[platform]
    node.path("/run/systemd/system").mkdir()
    node.program("/usr/bin/systemctl", 'echo "$*"')
    assert node.run(f"{command} 2>&1") == "daemon-reload\nenable --now stagelight.service\n"
    assert node.path("/usr/local/lib/systemd/system/stagelight.service").exists()
    assert node.path(f"{jars}/stagelight.jar").read_bytes() == JAR.read_bytes()


def test_without_systemd_the_sidecar_runs_apart_and_comes_back_after_a_crash(node):
    command, jars = PLATFORMS["databricks"]
    node.path("/etc/default/stagelight").write_text("STAGELIGHT_INGEST=tcp://127.0.0.1:9000\n")
    printed = node.run(f"""
        {command} 2>&1 | cat
        await() {{ until [ "$(grep -c ready: /var/log/*.log)" = $1 ]; do sleep 0.05; done; }}
        await 1
        kill -9 $(ps -o pid,args | awk '/[p]rogram serve/ {{ print $1 }}')
        await 2
        stagelight import /shop.zstd --connect tcp://127.0.0.1:9000 >/dev/null
        stat -c %U /var/lib/stagelight/data.mdb
        stagelight apps --data /var/lib/stagelight""")
    assert printed.startswith("nobody\n")
    assert "shop" in printed
    assert node.path(f"{jars}/stagelight.jar").exists()


@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize("fault", ["rm /archive", "truncate -s 100000 /archive"])
def test_a_fault_leaves_spark_alone_and_lets_the_cluster_start(node, platform, fault):
    command, jars = PLATFORMS[platform]
    assert GAVE_UP in node.run(f"{fault}; {command} 2>&1")
    assert not node.path(jars).exists()


@pytest.mark.long
def test_a_download_that_hangs_is_given_up(node):
    node.program("/usr/bin/aws", "exec sleep 100000")
    assert GAVE_UP in node.run(f"{PLATFORMS['emr'][0]} 2>&1")


@pytest.mark.long
@pytest.mark.spark
def test_the_clusters_setting_adds_the_listener_and_does_no_harm_without_the_jar(sidecar, tmp_path):
    spark = Spark(NEWEST, tmp_path)
    settings = {
        "spark.metrics.conf.driver.source.stagelight.class": "io.stagelight.StagelightSource",
        "spark.stagelight.endpoint": sidecar.ingest,
    }
    job = JOBS / "sum.py", 0, "spark.extraListeners=org.apache.spark.scheduler.StatsReportListener"
    assert spark.submit(*job, settings=settings).stdout == "499500\n"
    assert reports("apps", "--data", sidecar.data) == []
    done = spark.submit(*job, settings={**settings, "spark.driver.extraClassPath": JAR})
    assert "StatsReportListener: Finished stage" in done.stderr
    [app] = reports("apps", "--data", sidecar.data)
    assert app["complete"]
