"""Put a node's keys into this host's store, or read them back."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import key_storage

DOCUMENTATION = """
module: key_store
short_description: Put a node's keys into this host's store, or read them back
description: Destroys the keys that no owner has any more. Use C(no_log) with C(fetch).
author: The honeyfarm project
options:
  owner: {description: Whose keys these are.}
  ids: {description: The key's id for each of the owner's files. None releases all., type: dict, default: {}}
  stored: {description: The store's file for each id., type: dict, default: {}}
  fetch: {description: Ids whose files to return. Nothing is changed then., type: list, elements: str}
"""

RETURN = """
stored: {description: The store's file for each id that it has., returned: with fetch, type: dict}
"""


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "owner": {},
            "ids": {"type": "dict", "default": {}},
            "stored": {"type": "dict", "default": {}, "no_log": True},
            "fetch": {"type": "list", "elements": "str"},
        },
        required_one_of=[("owner", "fetch")],
        supports_check_mode=True,
    )
    given = module.params
    if given["fetch"] is not None:
        module.exit_json(changed=False, stored=key_storage.fetch(given["fetch"]))
    if given["ids"] and not key_storage.STORE.is_dir() and not module.check_mode:
        module.fail_json("This key host is not set up. Run site.yml with it among the hosts.")
    module.exit_json(changed=key_storage.claim(given["owner"], given["ids"], given["stored"], module.check_mode))


if __name__ == "__main__":
    main()
