"""The lab, as Terraform made it."""

import json

from lab_tools import run


def test_second_plan_of_the_lab_is_empty():
    plan = run("terraform", "-chdir=terraform/lab", "plan", "-no-color", "-detailed-exitcode", check=False)
    assert plan.returncode == 0, plan.stdout


def test_inventory_is_what_terraform_made():
    nodes = json.loads(run("terraform", "-chdir=terraform/lab", "output", "-json", "nodes").stdout)
    inventory = json.loads(run("inventories/lab/lxd.sh").stdout)
    assert nodes.keys() == inventory["_meta"]["hostvars"].keys()
    for name, node in nodes.items():
        assert name in inventory[node["group"]]["hosts"]
        assert f" {node['address']}/" in run("lxc", "exec", name, "--", "ip", "-4", "address").stdout


def test_lab_ports_are_on_loopback_only():
    listening = {line.split()[3] for line in run("ss", "-Hltn").stdout.splitlines()}
    for port in (8081, 8082, 8083, 8090, 8441, 8442, 8443):
        assert {address for address in listening if address.endswith(f":{port}")} == {f"127.0.0.1:{port}"}
