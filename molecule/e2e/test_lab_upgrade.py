"""Installing a new build on running nodes, tried on two machines of the test's own."""

import json

import pytest
from lab_tools import delete_instances, refusal, run

PREFIX = "honeyfarm-test-upgrade-"
FIRST, SECOND = PREFIX + "1", PREFIX + "2"

# Apache runs, and dpkg takes it for another build of the same source.
RUN_ANOTHER_BUILD = r"""
systemctl start apache2
sed -i '/^Package: apache2$/,/^$/s/^\(Version: .*+honeyfarm1\.\).*/\1old/' /var/lib/dpkg/status
"""


def on(node, script):
    return run("lxc", "exec", node, "--", "sh", "-ec", script).stdout.strip()


def is_old(node):
    return on(node, "dpkg-query --show apache2").endswith(".old")


@pytest.fixture
def upgrade(tmp_path):
    delete_instances(PREFIX)
    try:
        for node in (FIRST, SECOND):
            run("lxc", "launch", "--profile", "honeyfarm", "honeyfarm", node)
            run("bash", "-c", f". scripts/common.sh && wait_for_network {node}")
            on(node, RUN_ANOTHER_BUILD)
        connection = {"ansible_connection": "community.general.lxd", "ansible_user": "root"}
        inventory = tmp_path / "hosts.json"
        inventory.write_text(json.dumps({"webservers": {"hosts": {FIRST: connection, SECOND: connection}}}))
        yield lambda **options: run("ansible-playbook", "--inventory", inventory, "playbooks/packages.yml", **options)
    finally:
        delete_instances(PREFIX)


def test_upgrade_stops_at_the_first_server_that_does_not_come_back(upgrade):
    on(FIRST, "echo NoSuchDirective >/etc/apache2/conf-enabled/broken.conf")
    assert "apache2 did not start with the new build" in refusal(upgrade(check=False))
    assert is_old(SECOND)
    before = on(SECOND, "cat /run/apache2/apache2.pid")

    on(FIRST, "rm /etc/apache2/conf-enabled/broken.conf; systemctl start apache2")
    upgrade()
    assert not is_old(FIRST) and not is_old(SECOND)
    assert on(SECOND, "cat /run/apache2/apache2.pid") != before
