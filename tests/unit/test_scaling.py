import importlib
from pathlib import Path

import pytest
from ansible_collections.honeyfarm.deploy.plugins.action.run_playbooks import refusals
from ansible_collections.honeyfarm.deploy.plugins.filter.validation import FilterModule

FILTERS = FilterModule().filters()
GROUPS = {"loadbalancers": ["lb-1"], "nginx": ["web-1", "web-2"], "monitors": ["monitor-1"]}
HOSTS = [host for group in GROUPS.values() for host in group]


def change(key, actions, resource="aws_instance.instance"):
    kind, name = resource.split(".")
    address = f'module.farm.{resource}["{key}"]'
    return {
        "address": address,
        "mode": "managed",
        "type": kind,
        "name": name,
        "index": key,
        "change": {"actions": actions.split()},
    }


def plan(*changes, hosts=HOSTS, replacing=(), outdated=()):
    outputs = {"nodes": {"before": dict.fromkeys(HOSTS), "after": {"web-3": {}}}, "outdated": {"after": outdated}}
    return FILTERS["check_plan"]({"resource_changes": changes, "output_changes": outputs}, hosts, replacing)


def chosen(planned, **settings):
    given = {"hosts": HOSTS, "replace_monitors": False, "allow_downtime": False} | settings
    return FILTERS["check_replaceable"](planned["value"], GROUPS, given)


def test_nodes_join_and_leave_with_what_belongs_to_them():
    attachment = change("web-2:80", "delete", "aws_lb_target_group_attachment.balancer")
    planned = plan(change("web-1", "no-op"), change("web-2", "delete"), attachment, change("web-3", "create"))["value"]
    assert (planned["joining"], planned["leaving"]) == (["web-3"], ["web-2"])


@pytest.mark.parametrize(
    "doomed",
    [
        change("web-1", "delete create"),
        change("web-1", "create delete"),
        change("web-1", "delete create", "terraform_data.instance"),
        change("80", "delete", "aws_lb_listener.port"),
        change("database", "delete"),
    ],
)
def test_nothing_is_destroyed_without_a_drain(doomed):
    assert doomed["address"] in plan(doomed, replacing=["web-2"])["problem"]


def test_a_turns_nodes_and_those_that_are_gone_may_be_made_anew():
    assert plan(change("web-1", "delete create"), replacing=["web-1"])["problem"] == ""
    assert plan(change("web-1", "delete create"), hosts=["lb-1"])["value"]["joining"] == ["web-1"]
    assert plan(change("web-1", "delete create", "terraform_data.running"))["problem"] == ""


def test_another_farms_inventory_is_refused():
    assert "Use this farm's inventory" in plan(change("web-1", "no-op"), hosts=["other-1"])["problem"]


def test_a_root_without_the_outputs_is_refused():
    assert '"nodes" and "outdated"' in FILTERS["check_plan"]({}, [], [])["problem"]


def test_monitors_are_kept_unless_asked_for():
    planned = plan(outdated=["web-1", "monitor-1"])
    assert chosen(planned)["value"] == ["web-1"]
    assert chosen(planned, replace_monitors=" Yes")["value"] == ["web-1", "monitor-1"]


def test_a_node_that_is_alone_is_replaced_only_with_leave():
    planned = plan(outdated=["lb-1", "web-1"])
    assert "No other node can stand in for lb-1" in chosen(planned)["problem"]
    assert chosen(planned, hosts=["web-1"])["value"] == ["web-1"]
    assert chosen(planned, allow_downtime=True)["value"] == ["lb-1", "web-1"]


def test_resizing_comes_before_replacing():
    assert "Run the playbook scale first" in chosen(plan(change("web-3", "create")))["problem"]


@pytest.mark.parametrize("options", [{"subset": "nginx"}, {"tags": ("packages",)}, {"ask_vault_pass": True}])
def test_options_that_an_inner_run_cannot_take_are_refused(options):
    assert refusals({"tags": ("all",)}) == []
    assert len(refusals({"tags": ("all",)} | options)) == 1


def test_modules_pages_are_up_to_date_and_share_their_core(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    generator = importlib.import_module("terraform_doc")
    for page, text in generator.pages():
        assert page.read_text() == text, "Run scripts/terraform_doc.py"
    for platform in generator.PLATFORMS:
        inputs = {"name", "image", "pool_sizes", "instance_type", "published_ports", "ssh_public_key"}
        assert inputs <= generator.blocks(platform, "variable").keys()
        assert {"nodes", "outdated", "endpoints"} <= generator.blocks(platform, "output").keys()
