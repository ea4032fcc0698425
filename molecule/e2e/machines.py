"""Machines of a test's own, beside the lab."""

import contextlib
import json
import re
from dataclasses import dataclass

from lab_tools import CHECKOUT, delete_instances, run

KEY = CHECKOUT / ".state/lab/id_ed25519"
ADMIT = """
useradd --create-home admin
install -D -o admin -m 600 /dev/stdin /home/admin/.ssh/authorized_keys
mkdir -p /etc/sudoers.d && echo 'admin ALL=NOPASSWD: ALL' >/etc/sudoers.d/admin
ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key
systemctl --quiet enable --now ssh
cat /etc/ssh/ssh_host_ed25519_key.pub
"""


@dataclass
class Machine:
    name: str
    address: str = ""

    def sh(self, script, stdin="", check=True):
        return run("lxc", "exec", self.name, "--", "sh", "-ec", script, stdin=stdin, check=check).stdout.strip()

    def install(self, *packages):
        self.sh(f"apt-get -qq update && apt-get -qq -oDpkg::Options::=--force-confold install {' '.join(packages)}")

    def over_ssh(self, folder):
        """Let an unprivileged user log in, and return the host's variables."""
        host_key = self.sh(ADMIT, stdin=KEY.with_suffix(".pub").read_text())
        (folder / self.name).write_text(f"{self.address} {host_key}\n")
        return {
            "ansible_host": self.address,
            "ansible_user": "admin",
            "ansible_ssh_private_key_file": str(KEY),
            "ansible_ssh_common_args": f"-F /dev/null -o UserKnownHostsFile={folder / self.name}",
            "ansible_control_path_dir": str(folder),
        }

    def over_lxd(self):
        return {
            # Mitogen knows the connection only by its short name.
            "ansible_connection": "lxd",
            "ansible_user": "root",
            "honeyfarm_address": self.address,
        }


@contextlib.contextmanager
def machines(prefix, image, number):
    launched = [Machine(f"honeyfarm-test-{prefix}-{index + 1}") for index in range(number)]
    delete_instances(f"honeyfarm-test-{prefix}-")
    try:
        for machine in launched:
            run("lxc", "launch", "--profile", "honeyfarm", image, machine.name)
        for machine in launched:
            run("bash", "-c", f". scripts/common.sh && wait_for_network {machine.name}")
            machine.address = json.loads(machine.sh("ip -json -4 address show eth0"))[0]["addr_info"][0]["local"]
        yield launched
    finally:
        delete_instances(f"honeyfarm-test-{prefix}-")


def changed_tasks(output):
    """The names of the tasks and handlers that a playbook's output shows as changed."""
    sections = re.findall(r"(?ms)^(?:TASK|RUNNING HANDLER) \[(.*?)\] \**$(.*?)(?=^TASK|^RUNNING|^PLAY)", output)
    return {name.rpartition(" : ")[2] for name, results in sections if "\nchanged: [" in results}
