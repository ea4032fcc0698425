"""Refuse files that would carry a real secret into decoys."""

from __future__ import annotations

import base64

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import secret_sources, servers

DOCUMENTATION = """
module: decoy_secret_check
short_description: Refuse files that would carry a real secret into decoys
description: Looks for the values of C(redaction_secrets) and for the server's private keys. Changes nothing.
options:
  server: {description: The node's server., choices: [nginx, apache, lighttpd], required: true}
  secrets: {description: As for C(redaction_secrets)., type: list, elements: dict, required: true}
  entries: {description: As for C(decoy_layer)., type: list, elements: dict, required: true}
"""

RETURN = """
problem:
  description: Which file holds which kind of secret, or nothing. It never quotes a secret.
  returned: always
  type: str
"""


def real_secrets(server: str, items: list[dict[str, str | None]]) -> dict[bytes, str]:
    listed = secret_sources.content(list(items), server, allow_missing=True).split(b"\0")[:-1]
    found = dict.fromkeys(listed, "a value of redaction_secrets")
    keys, handles = servers.key_secrets(server)
    # A handle's token ends in its second line.
    found |= {handle.pem().split("\n")[2].encode(): f"the key handle in {path}" for path, handle in handles.items()}
    for path, pem in keys.items():
        body = pem.partition(b"PRIVATE KEY-----")[2].partition(b"-----END")[0].split()
        # The first lines of an RSA key hold its public part, and those of others a fixed header.
        found[body[len(body) // 2 if len(body) > 3 else 0]] = f"the private key in {path}"
    return found


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "server": {"choices": list(servers.SERVERS), "required": True},
            "secrets": {"type": "list", "elements": "dict", "required": True, "no_log": False},
            "entries": {"type": "list", "elements": "dict", "required": True},
        },
        supports_check_mode=True,
    )
    entries, items = module.params.pop("entries"), module.params.pop("secrets")
    try:
        secrets = real_secrets(module.params["server"], items)
    except (secret_sources.Unusable, servers.ConfigError) as error:
        module.exit_json(changed=False, problem=f"The decoys' files cannot be checked for secrets: {error}")
    for entry in entries:
        content = base64.b64decode(entry["base64"]) if "base64" in entry else entry.get("content", "").encode()
        for secret, label in secrets.items():
            if secret in content:
                problem = f"{entry['path']} holds {label}. Take it out of decoy_files or decoy_public_paths."
                module.exit_json(changed=False, problem=problem)
    module.exit_json(changed=False, problem="")


if __name__ == "__main__":
    main()
