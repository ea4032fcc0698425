"""Real attacks, through the monitor, into a webhook, rsyslog, Prometheus and a STIX validator."""

import contextlib
import csv
import json
import re
import secrets
import statistics
import time
from types import SimpleNamespace

import jsonschema
import pytest
from catalogue import shellshock, usual_probe
from client import fresh_source, request, with_headers
from lab_tools import CHECKOUT, run
from receivers import FILES, Prometheus, Rsyslog, Webhook, forwarded, free_port
from stix2validator import ValidationOptions, validate_string
from waiting import until

UNIT = "honeyfarm-monitor"
SECRET = secrets.token_hex(12)
SCHEMA = jsonschema.Draft202012Validator(
    json.loads((CHECKOUT / "docs/event.schema.json").read_text()), format_checker=jsonschema.FormatChecker()
)
PROBE = usual_probe("lighttpd").request


def outsider():
    """An address that the monitor does not take for one of the operator's own, in a /64 of its own."""
    return f"2001:db8:{0x1000 + secrets.randbelow(0xF000):x}:{0x1000 + secrets.randbelow(0xF000):x}::1"


def network(address):
    return address.removesuffix("1") + "/64"


def send(farm, server, address, raw):
    with farm.connect_as(server, address) as connection:
        return connection.ask(raw)


@pytest.fixture(scope="module")
def tools(farm, tmp_path_factory):
    monitor, folder, scrape_port = farm.groups["monitors"][0], tmp_path_factory.mktemp("receivers"), free_port()
    with contextlib.ExitStack() as stack:
        keep = stack.enter_context
        hook, rsyslog = keep(Webhook()), Rsyslog(folder, keep)
        prometheus = Prometheus(folder, keep, scrape_port, SECRET)
        for port in (hook.server_port, rsyslog.port):
            keep(forwarded(monitor, "-R", port, port))
        keep(forwarded(monitor, "-L", scrape_port, 9464))
        base = f"http://127.0.0.1:{hook.server_port}"
        variables = {
            "alerts_outputs": [
                {"type": "file", "name": "events"},
                {"type": "syslog", "url": f"tcp://127.0.0.1:{rsyslog.port}"},
                {"type": "webhook", "name": "usual", "url": f"{base}/usual/{SECRET}", "headers": {"X-Key": SECRET}},
                {"type": "webhook", "name": "eager", "url": f"{base}/eager/{SECRET}", "threshold": "low"},
                {"type": "slack", "url": f"{base}/slack/{SECRET}", "threshold": "low"},
            ],
            "alerts_digest_every": 2,
            "alerts_silent_after": 2,
            "alerts_metrics_token": SECRET,
        }
        (folder / "variables.json").write_text(json.dumps(variables))
        stack.callback(monitor.restart, UNIT)
        keep(monitor.file("/etc/honeyfarm/monitor/alerts.yml", ""))
        play = run(
            *("ansible-playbook", "playbooks/site.yml", "--limit", monitor.name, "--tags", "alerts"),
            *("--diff", "-vvv", "-e", f"@{folder}/variables.json"),
        )
        yield SimpleNamespace(monitor=monitor, hook=hook, rsyslog=rsyslog, prometheus=prometheus, play=play)


def logged(tools, text):
    return [json.loads(line) for line in tools.monitor.lines_with(text, f"/var/log/{UNIT}/events.jsonl")]


def test_test_alert_reaches_every_output_and_no_log_holds_a_secret(tools):
    assert [result.get("error") for result in tools.monitor.honeyfarm("test-alert")] == [None] * 5
    for output in ("usual", "eager", "slack"):
        assert len(tools.hook.got(output, "This is a test")) == 1
    until(lambda: tools.rsyslog.got("|test-alert|"), "the test in rsyslog")
    SCHEMA.validate(logged(tools, '"test-alert"')[-1])
    tools.hook.status = 401
    try:
        failed = tools.monitor.call("honeyfarm test-alert usual")
    finally:
        tools.hook.status = 200
    assert failed.returncode == 1 and b"401 Unauthorized" in failed.stdout
    journal = tools.monitor.run("journalctl --since -5min")
    assert SECRET not in tools.play.stdout + tools.play.stderr + journal + str(failed)


def test_an_attack_is_at_a_webhook_within_two_seconds_and_by_default_only_in_the_digest(farm, tools):
    addresses, delays = [outsider() for _ in range(5)], []
    for address in addresses:
        with farm.connect_as("lighttpd", address) as connection:
            start = time.monotonic()
            connection.ask(PROBE)
        ((arrived, alert),) = until(lambda address=address: tools.hook.got("eager", f'"{address}"'), "the alert")
        SCHEMA.validate(alert)
        assert (alert["event"]["action"], alert["honeyfarm"]["severity"]) == ("diverted", "low")
        delays.append(arrived - start)
    print("seconds from attack to webhook:", delays)
    assert statistics.median(delays) < 2
    (_, digest), *_ = until(lambda: tools.hook.got("usual", network(addresses[0])), "the digest")
    SCHEMA.validate(digest)
    assert digest["event"]["action"] == "digest"
    assert not [address for address in addresses if tools.hook.got("usual", f'"{address}"')]


def test_a_honeytoken_alerts_though_the_webhook_is_down_and_the_monitor_killed(farm, tools):
    token = re.search(r"DB_PASSWORD=(\w{24})\n", send(farm, "lighttpd", outsider(), PROBE).text)[1]
    muted, thief = outsider(), outsider()
    mute = tools.monitor.honeyfarm("mute", "--source", network(muted), "--for", "1d")
    tools.hook.status = 503
    try:
        with farm.only(farm.groups["nginx"][0]):
            for address in (muted, thief):
                send(farm, "nginx", address, request(f"/?key={token}"))
        until(lambda: logged(tools, f'"{thief}"'), "the event in the file")
        tools.monitor.run(f"systemctl kill --signal KILL {UNIT}; systemctl restart {UNIT}")
    finally:
        tools.hook.status = 200
    try:
        ((_, alert),) = until(lambda: tools.hook.got("usual", f'"{thief}"'), "the alert")
    finally:
        tools.monitor.run("honeyfarm unmute", mute["id"])
    assert (alert["event"]["action"], alert["honeyfarm"]["severity"]) == ("honeytoken-used", "critical")
    assert not tools.hook.got("usual", muted)
    assert [len(logged(tools, f'"{address}"')) for address in (muted, thief)] == [1, 1]


def test_hostile_text_stays_text_and_indicators_validate(farm, tools, monkeypatch):
    attacker, bystander, mark = outsider(), outsider(), secrets.token_hex(6)
    hostile = rf"$'{mark}<b><!channel>\e[2J\r\n<13>1 - - forged\xff\xe2\x80\xae forged=1|\\'"
    commands = f'/bin/echo {hostile}; curl -s "http://{mark}.example.net/it\'s;=1+1"'
    assert mark in send(farm, "apache", attacker, shellshock(commands)).text
    # Of a source's several events, which one alerts is a matter of timing. This source has only one.
    headers = ("Origin: https://example.org", "User-Agent: =1+1\xff<!channel>")
    send(farm, "lighttpd", bystander, with_headers(PROBE, *headers))

    (message,) = until(lambda: tools.rsyslog.got(f"cs4=/bin/echo {mark}"), "the command in rsyslog")
    assert message["msg"].endswith(
        r"<b><!channel>\\x1b[2J\\r\\n<13>1 - - forged" + "\ufffd\\\\u202e forged\\=1|\\\\\\\\"
    )
    parsed = [message[key] for key in ("hostname", "syslogfacility-text", "syslogseverity-text")]
    assert parsed == [farm.decoy_host.name, "local0", "warning"]
    until(lambda: tools.rsyslog.got("|connection-attempted|" + network(attacker)), "the download in rsyslog")
    assert "cn1=1" in until(lambda: tools.rsyslog.got(f"c6a2={bystander}"), "the bystander")[0]["msg"]
    for each in tools.rsyslog.got():
        assert each["app-name"] == "honeyfarm" and each["msg"].startswith("CEF:0|") and each["msg"].isprintable()
    until(lambda: tools.hook.got("slack", "&lt;!channel&gt;"), "the attack in Slack's shape")
    assert not tools.hook.got("slack", "<")
    assert all(body.decode().removesuffix("\n").isprintable() for _, _, body in tools.hook.posts)
    for event in until(lambda: logged(tools, f'"{attacker}"'), "the events in the file"):
        SCHEMA.validate(event)

    table = list(csv.DictReader(tools.monitor.run("honeyfarm indicators --since 5m").splitlines()))
    found = {(row["kind"], row["value"]) for row in table}
    host = f"{mark}.example.net"
    assert found >= {("source", network(attacker)), ("domain", host), ("url", f"http://{host}/it's%3B=1+1")}
    assert not [value for _, value in found if value == network(bystander) or value.startswith("127.")]
    bundle = tools.monitor.run("honeyfarm indicators --since 5m --format stix")
    monkeypatch.delattr("requests.get")  # The validator must use the schemas that it ships.
    result = validate_string(bundle, ValidationOptions(version="2.1", strict=True))
    assert result.is_valid and network(attacker) in bundle, [str(error) for error in result.errors]


def test_prometheus_takes_the_metrics_and_the_dashboard_finds_them(farm, tools):
    node, prometheus = farm.groups["lighttpd"][0], tools.prometheus
    own = f'node="{node.name}"'
    before = node.honeyfarm("status")
    with farm.only(node):
        farm.ask("lighttpd", fresh_source(), PROBE)
        with node.agent_out("full"):
            farm.ask("lighttpd", fresh_source(), PROBE)
    refused = before["refused"].get("pool-empty", 0) + 1
    prometheus.shows(f'honeyfarm_fallbacks_total{{{own},reason="pool-empty"}} == {refused}')
    prometheus.shows(f"honeyfarm_diversions_total{{{own}}} == {before['diverted'] + 1}")
    prometheus.shows(f'0 < honeyfarm_diversion_duration_seconds_sum{{{own},placement="local"}}')
    prometheus.shows(f"sum(honeyfarm_node_up) == {len(farm.web_nodes) + 1}")
    for panel in json.loads((FILES / "grafana-dashboard.json").read_text())["panels"]:
        for target in panel["targets"]:
            prometheus.shows(re.sub(r"\$__\w+", "5m", target["expr"]).replace("$node", ".*"))
    alone = node.run("honeyfarm metrics")
    assert f'honeyfarm_fallbacks_total{{{own},reason="pool-empty"}} {refused}\n' in alone
    run("promtool", "check", "metrics", stdin=alone)


def test_a_silent_node_alerts(farm, tools):
    node = farm.groups["lighttpd"][1]
    tools.hook.posts.clear()
    with node.agent_out("stopped"):
        until(lambda: tools.hook.got("usual", f"{node.name} does not answer"), "the alert")
        until(lambda: tools.rsyslog.got(f"|node-silent|{node.name}"), "the alert in rsyslog")
        assert f'honeyfarm_node_up{{node="{node.name}"}} 0\n' in node.run("honeyfarm metrics")
    for _, alert in tools.hook.got("usual"):
        SCHEMA.validate(alert)


def test_apt_warns_of_lost_honey_patches_and_does_not_fail(farm):
    node = farm.groups["nginx"][0]
    # In a mount namespace, dpkg's status says that nginx is Debian's, and dpkg itself does nothing.
    apt = "apt-get -qq -o Dir::Bin::dpkg=/bin/true -o Dir::Cache::pkgcache= install --reinstall honeyfarm"
    with node.folder() as folder:
        status = "/var/lib/dpkg/status"
        node.run(f"sed '/^Package: nginx$/,/^$/ s/+honeyfarm[0-9a-f.]*//' {status} >{folder}/status")
        stock = f"mount --bind {folder}/status {status} && "
        assert "HONEY-PATCHES ARE GONE\nnginx " in node.run("unshare --mount sh -c", f"{stock}{apt} 2>&1")
        report = json.loads(node.run("unshare --mount sh -c", stock + "honeyfarm lag --json"))
    assert [package["package"] for package in report["unpatched"]] == ["nginx"]
    assert node.honeyfarm("lag")["unpatched"] == []
