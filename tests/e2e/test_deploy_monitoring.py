"""The alert rules and the dashboard, under promtool and against a real sidecar's metrics."""

import json
import re

from support.paths import ROOT
from support.promtool import promtool
from support.synthetic import deliver, whole_app

MONITORING = ROOT / "deploy/monitoring"
ALERTS = (MONITORING / "alerts.yaml").read_text()
DASHBOARD = (MONITORING / "dashboard.json").read_text()
QUERIES = [t["expr"] for panel in json.loads(DASHBOARD)["panels"] for t in panel["targets"]]


def test_each_alert_fires_on_its_fault_and_not_on_a_near_miss():
    cases = ROOT / "tests/data/alerts-test.yaml"
    promtool("check", "rules", "--lint-fatal", MONITORING / "alerts.yaml")
    promtool("test", "rules", cases)
    for alert in re.findall(r"alert: (\w+)", ALERTS):
        assert f'alertname="{alert}"' in cases.read_text()


def test_prometheus_takes_the_scrape_settings_and_the_dashboards_queries(tmp_path):
    promtool("check", "config", "--syntax-only", MONITORING / "prometheus.yaml")
    rules = [
        {"record": f"query_{number}", "expr": re.sub(r"\[\$__\w+\]", "[5m]", query)}
        for number, query in enumerate(QUERIES)
    ]
    (tmp_path / "rules").write_text(json.dumps({"groups": [{"name": "all", "rules": rules}]}))
    assert f"{len(QUERIES)} rules found" in promtool("check", "rules", tmp_path / "rules")


def test_a_sidecar_has_every_series_that_they_ask_for(sidecar, api):
    deliver(sidecar, "app", whole_app())
    series = re.findall(r"(?m)^(stagelight_\w+)(\S*) ", api.fetch("/metrics").text)
    for query in *QUERIES, *re.findall(r"expr: (.*stagelight_.*)", ALERTS):
        selectors = re.findall(r"(stagelight_\w+)(\{.*?\})?", query)
        assert selectors, query
        for name, matchers in selectors:
            labels = " ".join(labels for found, labels in series if found == name)
            assert name in dict(series), query
            for label, values in re.findall(r'\b(?!job)(\w+)=~?"(.*?)"', matchers):
                assert all(f'{label}="{value}"' in labels for value in values.split("|")), query
            assert all(f"{by}=" in labels for by in re.findall(r"by \((\w+)\)", query)), query
