"""The shipped alert rules, run by promtool on made-up series."""

import json
import re
import subprocess
from pathlib import Path

import yaml

FILES = Path(__file__).resolve().parents[2] / "roles/alerts/files"
RULES = FILES / "prometheus-rules.yml"
DAY = 86400


def latency(placement, fast):
    bounds = {"0.001": fast, "0.25": 9, "+Inf": 9}
    name = 'honeyfarm_diversion_duration_seconds_bucket{node="NODE",placement="%s",le="%s"}'
    return {name % (placement, bound): f"0+{step}" for bound, step in bounds.items()}


def one(name, value, labels=""):
    return {f'honeyfarm_{name}{{node="NODE"{labels}}}': value}


# For each rule: series that must fire it, series that must not, and the minutes that it may take.
CASES = {
    "MonitorDown": ({'up{job="honeyfarm",node="NODE"}': "0+0"}, {'up{job="other",node="NODE"}': "0+0"}, 5),
    "NodeSilent": (one("node_up", "0+0"), one("node_up", "0 1+0"), 5),
    "SelfTestFailed": (one("self_test_passed", "0+0"), one("self_test_passed", "1+0"), 10),
    "HoneyPatchesLost": (
        one("package_lag", "1+0", ',kind="unpatched"'),
        one("package_lag", "1+0", ',kind="server"'),
        10,
    ),
    "ServerBehind": (one("package_lag", "2+0", ',kind="server"'), one("package_lag", "0+0", ',kind="server"'), 65),
    "DecoysBehind": (
        one("package_lag", "9+0", ',kind="decoy_base"'),
        one("package_lag", "0x9 9+0", ',kind="decoy_base"'),
        7 * 24 * 60,
    ),
    "RestartNeeded": (one("stale_processes", "1+0"), one("stale_processes", "0+0"), 125),
    "AptListsOld": (
        one("apt_lists_timestamp_seconds", f"{-8 * DAY}+0"),
        one("apt_lists_timestamp_seconds", "0+0"),
        24 * 60,
    ),
    "CertificateExpiring": (
        one("certificate_expiry_timestamp_seconds", f"{13 * DAY}+0"),
        one("certificate_expiry_timestamp_seconds", f"{15 * DAY}+0"),
        5,
    ),
    "FallingBack": (
        one("fallbacks_total", "0+5", ',reason="pool-empty"'),
        one("fallbacks_total", "0+500", ',reason="budget"'),
        15,
    ),
    "PoolEmpty": (
        one("pool_warm", "0+0") | one("pool_target", "4+0"),
        one("pool_warm", "0+0") | one("pool_target", "0+0"),
        10,
    ),
    "NoDecoyHost": (
        one("decoy_hosts_up", "0+0") | one("decoy_hosts", "2+0"),
        one("decoy_hosts_up", "0+0") | one("decoy_hosts", "0+0"),
        10,
    ),
    "DiversionsSlow": (latency("local", 0), latency("local", 8) | latency("remote", 0), 60),
    "EventsDropped": (one("events_dropped_total", "0 0 1+0"), one("events_dropped_total", "7+0"), 15),
    "OutputFailing": (one("output_failing", "1+0"), one("output_failing", "1 0+0"), 10),
}


def promtool(*words):
    result = subprocess.run(["promtool", *map(str, words)], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_each_rule_fires_for_the_bad_node_alone(tmp_path):
    rules = {rule["alert"]: rule for rule in yaml.safe_load(RULES.read_text())["groups"][0]["rules"]}
    assert set(rules) == {f"Honeyfarm{name}" for name in CASES}
    for name, (bad, good, minutes) in CASES.items():
        # promtool evaluates every rule at every step, so each gets a file of its own.
        alone = tmp_path / f"{name}.rules"
        alone.write_text(yaml.safe_dump({"groups": [{"name": name, "rules": [rules[f"Honeyfarm{name}"]]}]}))
        step = 60 if minutes >= 24 * 60 else 1
        series = [
            {"series": key.replace("NODE", node), "values": f"{values}x{minutes // step}"}
            for node, given in (("bad", bad), ("good", good))
            for key, values in given.items()
        ]
        firing = {
            "expr": 'count by (node) (ALERTS{alertstate="firing"})',
            "eval_time": f"{minutes}m",
            "exp_samples": [{"labels": '{node="bad"}', "value": 1}],
        }
        test = {"name": name, "interval": f"{step}m", "input_series": series, "promql_expr_test": [firing]}
        suite = {"rule_files": [str(alone)], "evaluation_interval": f"{step}m", "tests": [test]}
        (tmp_path / f"{name}.yml").write_text(yaml.safe_dump(suite))
    promtool("check", "rules", RULES)
    promtool("test", "rules", *tmp_path.glob("*.yml"))


def test_the_dashboards_queries_parse(tmp_path):
    panels = json.loads((FILES / "grafana-dashboard.json").read_text())["panels"]
    queries = [re.sub(r"\$__\w+", "5m", target["expr"]) for panel in panels for target in panel["targets"]]
    rules = [{"record": f"query_{number}", "expr": query} for number, query in enumerate(queries)]
    (tmp_path / "rules.yml").write_text(yaml.safe_dump({"groups": [{"name": "dashboard", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "rules.yml")
