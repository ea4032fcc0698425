"""Set up the parts of key custody that a host needs, or take away those that it no longer does."""

from __future__ import annotations

import hashlib
import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import key_storage, servers
from ..module_utils.key_storage import CONFIG, STORE

DOCUMENTATION = """
module: key_service
short_description: Set up the parts of key custody that a host needs, or take away those that it no longer does
description: A part that a file or another node still depends on is never taken away.
author: The honeyfarm project
options:
  settings: {description: The value of the filter C(check_custody)., type: dict, required: true}
  prune: {description: Take parts away., type: bool, default: false}
"""

RETURN = """
files: {description: The mode of each TLS file that holds a handle., returned: always, type: dict}
ssh: {description: Whether host keys are in custody., returned: always, type: bool}
surplus: {description: Whether there is something to prune., returned: always, type: bool}
"""

SERVICE = "honeyfarm-keys.socket"
RELAY = "honeyfarm-keys-relay.socket"
SSH = "honeyfarm-keys-ssh.socket"
HOST = "honeyfarm-keys-host.service"
UNITS = (SERVICE, RELAY, SSH, HOST)
SETTINGS = CONFIG / "settings"
OPENSSL = Path("/etc/ssl/openssl.cnf")
# Naming any provider turns the default one off unless it is named too.
PROVIDER = """\
# BEGIN honeyfarm key custody
[provider_sect]
honeyfarm = honeyfarm_sect
[default_sect]
activate = 1
[honeyfarm_sect]
activate = 1
soft_load = 1
# END honeyfarm key custody
"""

Steps = dict[str, Callable[[], object]]


def systemctl(module: AnsibleModule, *words: str) -> Callable[[], object]:
    return partial(module.run_command, ["systemctl", *words], check_rc=True)


def services_of(*units: str) -> list[str]:
    return [unit.replace(".socket", ".service") for unit in units]


def unit_states() -> dict[str, tuple[bool, bool]]:
    """Return whether each unit is active, and whether it is enabled."""
    shown = servers.run("systemctl", "show", "--property", "ActiveState,UnitFileState", *UNITS).stdout.split("\n\n")
    return {
        unit: ("ActiveState=active" in text, "UnitFileState=enabled" in text)
        for unit, text in zip(UNITS, shown, strict=True)
    }


def wanted_units(settings: dict[str, Any]) -> set[str]:
    wants = {
        SERVICE: settings["mode"] == "local" or settings["ssh"] or settings["listen"],
        RELAY: settings["mode"] == "host",
        SSH: settings["ssh"],
        HOST: settings["listen"],
    }
    return {unit for unit, wanted in wants.items() if wanted}


def needed_units() -> set[str]:
    needs = {
        SERVICE: key_storage.owners(),
        RELAY: "host" in key_storage.held_files().values(),
        SSH: key_storage.SSH_HANDLES.exists(),
        HOST: any(owner.startswith("node ") for owner in key_storage.owners()),
    }
    return {unit for unit, needed in needs.items() if needed}


def settings_text(settings: dict[str, Any], wanted: set[str]) -> str:
    lines = [f"{name.upper()}={' '.join(settings[name])}" for name in ("users", "hosts", "callers")]
    lines.append(f"LISTEN={settings['listen']}")
    command = Path("/usr/bin/honeyfarm")
    if wanted - {SERVICE} and command.exists():
        # The services restart when this file changes, and so they take a new certificate or program.
        stamp = f"{key_storage.read(CONFIG / 'pki/node.crt')} {command.stat().st_size} {command.stat().st_mtime}"
        lines.append(f"# {hashlib.sha256(stamp.encode()).hexdigest()}")
    return "\n".join(lines) + "\n"


def without_provider() -> str:
    return re.sub(r"(?s)# BEGIN honeyfarm key custody\n.*?# END honeyfarm key custody\n", "", key_storage.read(OPENSSL))


def add_provider(module: AnsibleModule) -> None:
    draft = key_storage.draft(OPENSSL, without_provider().removesuffix("\n") + "\n" + PROVIDER, 0o644)
    listed = module.run_command(["openssl", "list", "-providers"], environ_update={"OPENSSL_CONF": str(draft)})[1]
    if not {"default", "honeyfarm"} <= set(listed.split()):
        draft.unlink()
        module.fail_json(
            f"OpenSSL does not load the provider. {OPENSSL} needs Debian's lines `providers = provider_sect` "
            "and `default = default_sect`."
        )
    draft.replace(OPENSSL)


def make_store() -> None:
    STORE.mkdir(exist_ok=True)
    shutil.chown(STORE, "root", "honeyfarm-keys")
    STORE.chmod(0o750)


def setting_up(module: AnsibleModule, settings: dict[str, Any], states: dict[str, tuple[bool, bool]]) -> Steps:
    steps: Steps = {}
    wanted = wanted_units(settings)
    if SERVICE in wanted and not (STORE.is_dir() and STORE.stat().st_mode & 0o777 == 0o750):
        steps["make the store"] = make_store
    if wanted and key_storage.read(SETTINGS) != (text := settings_text(settings, wanted)):
        steps["make the settings' folder"] = partial(CONFIG.mkdir, 0o755, parents=True, exist_ok=True)
        steps["write the settings"] = partial(key_storage.write, SETTINGS, text, 0o644)
        # OpenSSH's agent cannot start without its handles, which may be yet to come.
        ready = wanted if key_storage.SSH_HANDLES.exists() else wanted - {SSH}
        steps["restart the services"] = systemctl(module, "try-restart", *services_of(*ready))
    if settings["mode"] != "off" and PROVIDER not in key_storage.read(OPENSSL):
        steps["add the provider to OpenSSL"] = partial(add_provider, module)
    if missing := sorted(unit for unit in wanted if not all(states[unit])):
        steps[f"start {', '.join(missing)}"] = systemctl(module, "enable", "--now", *missing)
    return steps


def pruning(
    module: AnsibleModule, settings: dict[str, Any], states: dict[str, tuple[bool, bool]], stay: set[str]
) -> Steps:
    steps: Steps = {}
    if surplus := sorted(unit for unit in UNITS if unit not in stay and any(states[unit])):
        steps[f"stop {', '.join(surplus)}"] = systemctl(module, "stop", *surplus, *services_of(*surplus))
        steps["disable them"] = systemctl(module, "disable", *surplus)
    if settings["mode"] == "off" and not key_storage.held_files() and without_provider() != key_storage.read(OPENSSL):
        steps["take the provider out of OpenSSL"] = partial(key_storage.write, OPENSSL, without_provider(), 0o644)
    unneeded = {STORE: SERVICE not in stay, CONFIG / "pki": not stay & {RELAY, HOST}, CONFIG: not stay}
    for folder in (folder for folder, goes in unneeded.items() if goes and folder.exists()):
        steps[f"remove {folder}"] = partial(shutil.rmtree, folder)
    return steps


def main() -> None:
    module = AnsibleModule(
        argument_spec={"settings": {"type": "dict", "required": True}, "prune": {"type": "bool", "default": False}},
        supports_check_mode=True,
    )
    settings, states = module.params["settings"], unit_states()
    wanted = wanted_units(settings)
    if not module.params["prune"]:
        steps = setting_up(module, settings, states)
    else:
        if HOST in needed_units() - wanted:
            module.warn(f"This key host goes on, because it holds keys for: {', '.join(key_storage.owners())}.")
        steps = pruning(module, settings, states, wanted | needed_units())
    for step in [] if module.check_mode else steps.values():
        step()
    module.exit_json(
        changed=bool(steps),
        diff={"prepared": "\n".join(steps)},
        files=key_storage.held_files(),
        ssh=key_storage.SSH_HANDLES.exists(),
        surplus=bool(pruning(module, settings, states, wanted)),
    )


if __name__ == "__main__":
    main()
