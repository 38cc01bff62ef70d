"""A driver whose heartbeats stop is marked as lost, and what it had finished stays."""

import os
import signal

import pytest

from support.paths import JOBS
from support.program import reports, stagelight, wait_for
from support.sidecar import Sidecar, stream_of
from support.spark import NEWEST, Spark, listener_settings
from support.subscriber import Subscriber
from support.synthetic import Sender, deliver, whole_app

MID_QUERY, REST = whole_app()[:-3], whole_app()[-3:]


@pytest.fixture
def impatient(tmp_path):
    with Sidecar(tmp_path, "--lost-after", "1s") as sidecar:
        yield sidecar


def summaries(sidecar, app_id):
    apps = (m["app_summary"]["app"] for m in stream_of(sidecar) if m["kind"] == "app_summary")
    return [(app["status"], app["lost"]) for app in apps if app["id"] == app_id]


def test_a_silent_driver_is_lost_until_it_comes_back(impatient):
    deliver(impatient, "ended", whole_app())
    with (
        Sender(impatient, "app") as sender,
        Subscriber(impatient.publish, impatient.replay) as subscriber,
    ):
        sender.deliver(MID_QUERY)
        subscriber.wait_for(lambda message: message.app_summary.app.lost)
        report = impatient.report("app")
        assert (report["app"]["status"], report["app"]["lost"]) == ("running", True)
        assert report["insights"][0]["kind"] == "data_skew"
        for command in ["apps"], ["show", "app"]:
            assert "lost its driver" in stagelight(*command, "--data", impatient.data).stdout

        sender.deliver(REST)
    assert impatient.report("app")["app"]["complete"]
    assert summaries(impatient, "app") == [
        ("running", True),
        ("running", False),
        ("complete", False),
    ]
    assert summaries(impatient, "ended") == [("complete", False)]


def test_it_is_marked_across_a_restart(sidecar):
    deliver(sidecar, "app", MID_QUERY)
    sidecar.stop(signal.SIGKILL)
    sidecar.options = "--lost-after", "1s"
    sidecar.start()
    wait_for(lambda: sidecar.report("app")["app"]["lost"], "the mark")


@pytest.mark.spark
def test_a_real_driver_that_is_killed_in_a_query(tmp_path):
    spark = Spark(NEWEST, tmp_path)
    with Sidecar(tmp_path / "sidecar", "--lost-after", "5s") as sidecar:
        command = spark.command(JOBS / "stuck_query.py", settings=listener_settings(sidecar.ingest))
        with spark.held(command) as job:
            app_id = job.stdout.readline().strip()
            assert app_id.startswith("local-")
            wait_for(lambda: reports("apps", "--data", sidecar.data), "the application")

            def second_stage_runs():
                assert job.poll() is None
                stages = sidecar.report(app_id)["stages"]
                return {"complete", "running"} <= {stage["status"] for stage in stages}

            wait_for(second_stage_runs, "the query's second stage")
            os.killpg(job.pid, signal.SIGKILL)
        wait_for(lambda: sidecar.report(app_id)["app"]["lost"], "the mark")
        assert summaries(sidecar, app_id)[-1] == ("running", True)
    report = sidecar.report(app_id)
    assert report["executions"][-1]["status"] == "running"
    finished = next(stage for stage in report["stages"] if stage["status"] == "complete")
    found = {(i["kind"], i["stage"], i["state"]) for i in report["insights"]}
    assert ("task_failure", finished["id"], "final") in found
