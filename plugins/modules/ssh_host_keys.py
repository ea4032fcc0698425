"""Move OpenSSH's host keys into this host's key service, or back."""

from __future__ import annotations

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import key_handles, key_storage
from ..module_utils.key_storage import SSH_HANDLES

DOCUMENTATION = """
module: ssh_host_keys
short_description: Move OpenSSH's host keys into this host's key service, or back
description: The keys stay the same and never leave the host. A key's file is replaced only after the agent has signed.
author: The honeyfarm project
options:
  held: {description: Whether the service is to hold them., type: bool, required: true}
"""

AGENT = "/run/honeyfarm-keys-ssh.sock"
DROP_IN = Path("/etc/ssh/sshd_config.d/honeyfarm-keys.conf")
SETTING = f"HostKeyAgent {AGENT}\n"


def sshd_says(module: AnsibleModule, name: str) -> list[str]:
    lines = module.run_command(["/usr/sbin/sshd", "-G"], check_rc=True)[1].splitlines()
    return [line.partition(" ")[2] for line in lines if line.startswith(f"{name} ")]


def in_openssh_format(text: str) -> str:
    from cryptography.hazmat.primitives import serialization as forms

    key = forms.load_pem_private_key(text.encode(), None)
    return key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.OpenSSH, forms.NoEncryption()).decode()


def hold(module: AnsibleModule, files: dict[Path, str]) -> bool:
    handles, ids = {}, {}
    stored: dict[str, str] = {}
    for path, text in files.items():
        try:
            handles[path], key = key_handles.split(key_storage.joined(text), key_handles.SOCKETS["local"])
        except key_handles.Unsuitable as problem:
            module.fail_json(f"The key in {path} {problem}.")
        if not key:
            module.fail_json(f"{path} holds no key, and the key service has none for it. Restore or remove the file.")
        ids[str(path)], stored = next(iter(key)), stored | key
    if sshd_says(module, "hostkeyagent") not in ([], ["none"], [AGENT]):
        module.fail_json("sshd has a HostKeyAgent of its own. Remove that, or set key_custody_ssh to false.")
    listed = "".join(handles.values())
    changed = key_storage.claim("ssh", ids, stored, module.check_mode)
    in_place = handles == files and (key_storage.read(SSH_HANDLES), key_storage.read(DROP_IN)) == (listed, SETTING)
    if in_place or module.check_mode:
        return changed or not in_place

    key_storage.write(SSH_HANDLES, listed)
    module.run_command(["systemctl", "try-restart", "honeyfarm-keys-ssh.service"], check_rc=True)
    for path in files:
        status, _, error = module.run_command(["ssh-add", "-T", f"{path}.pub"], environ_update={"SSH_AUTH_SOCK": AGENT})
        if status:
            module.fail_json(f"The agent does not sign for {path}.pub, so sshd was not changed: {error}")
    key_storage.write(DROP_IN, SETTING, 0o644)
    if sshd_says(module, "hostkeyagent") != [AGENT]:
        DROP_IN.unlink()
        module.fail_json(f"sshd ignores {DROP_IN}. Put `Include {DROP_IN.parent}/*.conf` at the top of sshd_config.")
    # Where a file is missing, an upgrade of OpenSSH would make a new key.
    for path, handle in handles.items():
        key_storage.discard(path, key_storage.draft(path, handle))
    reload_sshd(module)
    return True


def give_back(module: AnsibleModule, files: dict[Path, str]) -> bool:
    if module.check_mode or not SSH_HANDLES.exists():
        return SSH_HANDLES.exists()
    for path, text in files.items():
        if key_handles.handles(text):
            if key_handles.handles(key := key_storage.joined(text)):
                module.fail_json(f"The key service has no key for {path}. Restore or remove the file.")
            key_storage.write(path, in_openssh_format(key))
    DROP_IN.unlink(missing_ok=True)
    reload_sshd(module)
    key_storage.claim("ssh", {}, {}, check_mode=False)
    SSH_HANDLES.unlink()
    return True


def reload_sshd(module: AnsibleModule) -> None:
    """It executes itself anew, which drops the keys that it had read. Sessions go on."""
    module.run_command(["systemctl", "try-reload-or-restart", "ssh.service"], check_rc=True)


def main() -> None:
    module = AnsibleModule({"held": {"type": "bool", "required": True}}, supports_check_mode=True)
    if not Path("/usr/sbin/sshd").exists():
        module.fail_json("This host has no OpenSSH server. Set key_custody_ssh to false for it.")
    if module.check_mode and module.params["held"] and not SSH_HANDLES.exists():
        module.exit_json(changed=True)
    files = {Path(path): text for path in sshd_says(module, "hostkey") if (text := key_storage.read(Path(path)))}
    module.exit_json(changed=(hold if module.params["held"] else give_back)(module, files))


if __name__ == "__main__":
    main()
