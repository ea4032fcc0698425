"""Read or write the PEM files that servers take their keys from."""

from __future__ import annotations

import time
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import key_handles, key_storage, servers

DOCUMENTATION = """
module: key_files
short_description: Read or write the PEM files that servers take their keys from
description: A handle replaces a file only after it has signed, the way a server would. Use C(no_log) with C(read).
author: The honeyfarm project
options:
  read: {description: Paths whose text to return. Nothing is changed then., type: list, elements: str}
  files: {description: The text for each path., type: dict, default: {}}
  ids: {description: As for C(key_store). Given when this host's own service is to hold the keys., type: dict}
  stored: {description: As for C(key_store)., type: dict, default: {}}
  servers:
    description:
      - With C(leave), nothing is written if a server would have to restart.
      - C(restart) restarts those. C(reload) reloads every server, and waits until none needs its old handles.
    choices: [leave, restart, reload]
    default: leave
"""

RETURN = """
texts: {description: Each file that exists. Keys that this host holds are put back in., returned: with read, type: dict}
ids: {description: The keys that it does not hold., returned: with read, type: list}
files: {description: The paths that get handles., returned: without read, type: list}
needs_restart: {description: Whether nothing was written for that reason., returned: without read, type: bool}
"""

# Their main process outlives a reload: it keeps traces of a key that it has read, and never loads a new provider.
LASTING = ("nginx", "apache2")
SERVERS = (*LASTING, "lighttpd", "haproxy")
TRY_KEY = "/usr/libexec/honeyfarm/try-key"


def running(units: tuple[str, ...]) -> dict[str, str]:
    shown = servers.run("systemctl", "show", "--value", "--property", "MainPID", *units).stdout.split()
    return {unit: pid for unit, pid in zip(units, shown, strict=True) if pid != "0"}


def must_restart(files: dict[Path, str]) -> list[str]:
    held = [path for path, text in files.items() if key_handles.handles(text)]
    had_keys = any(key_handles.private_blocks(key_storage.read(path)) for path in held)
    return [
        unit
        for unit, pid in (running(LASTING) if held else {}).items()
        if had_keys or "ossl-modules/honeyfarm.so" not in key_storage.read(Path("/proc", pid, "maps"))
    ]


def replace(module: AnsibleModule, files: dict[Path, str]) -> None:
    drafts = {}
    try:
        for path, text in files.items():
            drafts[path] = key_storage.draft(path, text)
            if key_handles.handles(text) and (trial := servers.run(TRY_KEY, str(drafts[path]))).returncode:
                module.fail_json(f"No file was changed. {trial.stderr.replace(str(drafts[path]), str(path))}")
        key_storage.record(map(str, files))
        for path, draft in drafts.items():
            if key_handles.private_blocks(key_storage.read(path)):
                key_storage.discard(path, draft)
            else:
                draft.replace(path)
    finally:
        for draft in drafts.values():
            key_storage.discard(draft)


def reload_servers(module: AnsibleModule) -> None:
    started = time.monotonic()
    if units := running(SERVERS):
        module.run_command(["systemctl", "reload", *units], check_rc=True)
        # The command only checks the configuration. The server then takes about as long again to load it.
        time.sleep(2 + 2 * (time.monotonic() - started))


def is_in_place(path: Path, text: str) -> bool:
    return key_storage.read(path) == text and (path.stat().st_uid, path.stat().st_mode & 0o777) == (0, 0o600)


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "read": {"type": "list", "elements": "str"},
            "files": {"type": "dict", "default": {}, "no_log": True},
            "ids": {"type": "dict"},
            "stored": {"type": "dict", "default": {}, "no_log": True},
            "servers": {"choices": ["leave", "restart", "reload"], "default": "leave"},
        },
        supports_check_mode=True,
    )
    given = module.params
    if given["read"] is not None:
        texts = {path: key_storage.joined(text) for path in given["read"] if (text := key_storage.read(Path(path)))}
        ids = [handle.id for text in texts.values() for handle in key_handles.handles(text)]
        module.exit_json(changed=False, texts=texts, ids=ids)

    files = {Path(path): text for path, text in given["files"].items()}
    stale = {path: text for path, text in files.items() if not is_in_place(path, text)}
    deposited = given["ids"] is not None and key_storage.claim("tls", given["ids"], given["stored"], module.check_mode)
    held = [path for path, text in given["files"].items() if key_handles.handles(text)]
    if module.check_mode:
        module.exit_json(changed=bool(stale or deposited), needs_restart=False, files=held)
    restarts = must_restart(files)
    if restarts and given["servers"] == "leave":
        module.exit_json(changed=False, needs_restart=True, files=held)
    try:
        replace(module, stale)
    except OSError as error:
        module.fail_json(f"{error}. Give each certificate a path in a folder that exists.")
    key_storage.record(held)
    if restarts:
        module.run_command(["systemctl", "restart", *restarts], check_rc=True)
    if given["servers"] == "reload":
        reload_servers(module)
    module.exit_json(changed=bool(stale or deposited or restarts), needs_restart=False, files=held)


if __name__ == "__main__":
    main()
