"""Write the values that clones must not keep."""

from __future__ import annotations

import stat
import tempfile
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import secret_sources, servers

DOCUMENTATION = """
module: redaction_secrets
short_description: Write the values that clones must not keep
description:
  - Resolves each item on the node and writes /etc/honeyfarm/secrets. No value leaves the node.
  - A change leaves the file named by RV(marker), and counts as a change until the caller has reloaded the server and
    removed that file. A run that is killed in between is thus completed by the next.
options:
  server:
    description: The server whose configuration and environment are read.
    choices: [nginx, apache, lighttpd]
    required: true
  secrets:
    description: Mappings with one of the keys value, file, directive and environment.
    type: list
    elements: dict
    required: true
  allow_missing:
    description: Pass over what is not on the node yet. Only for check mode.
    type: bool
    default: false
"""

RETURN = """
problem:
  description: Why nothing was written, or nothing. It is not a failure, which no_log would hide.
  returned: always
  type: str
marker:
  description: The file to remove once the server has reloaded.
  returned: when there is no problem
  type: str
"""

SECRETS = Path("/etc/honeyfarm/secrets")
MARKER = Path("/run/honeyfarm-secrets-changed")


def is_current(content: bytes) -> bool:
    if not SECRETS.exists():
        return not content
    status = SECRETS.stat()
    return (status.st_uid, stat.S_IMODE(status.st_mode)) == (0, 0o600) and SECRETS.read_bytes() == content


def write(content: bytes) -> None:
    MARKER.touch()
    SECRETS.parent.mkdir(mode=0o755, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=SECRETS.parent, delete=False) as draft:
        draft.write(content)
    Path(draft.name).replace(SECRETS)


def main() -> None:
    kinds = {"value": {"no_log": True}, "file": {}, "directive": {}, "environment": {}}
    module = AnsibleModule(
        argument_spec={
            "server": {"choices": list(servers.SERVERS), "required": True},
            "secrets": {"type": "list", "elements": "dict", "required": True, "options": kinds, "no_log": False},
            "allow_missing": {"type": "bool", "default": False},
        },
        supports_check_mode=True,
    )
    # Ansible would mask a value such as "secret" inside our own keys and messages, which hold no secret.
    module.no_log_values.clear()
    params = module.params
    try:
        content = secret_sources.content(
            params.pop("secrets"), params["server"], params["allow_missing"] and module.check_mode
        )
    except secret_sources.Unusable as error:
        module.exit_json(changed=False, problem=str(error))
    stale = not is_current(content)
    if stale and not module.check_mode:
        write(content)
    module.exit_json(changed=stale or MARKER.exists(), problem="", marker=str(MARKER))


if __name__ == "__main__":
    main()
