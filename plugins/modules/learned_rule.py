"""List, approve, pin and revoke learned rules."""

from __future__ import annotations

import json
from typing import Any

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: learned_rule
short_description: List, approve, pin and revoke the rules that were learned from attacks
description:
  - Run it on the monitor, which passes a decision on to every web node, or on each web node of a farm without one.
  - Without O(state) it only lists.
options:
  kind: {description: "The kind of rule, such as C(signature) or C(heap-patch)."}
  id: {description: The rule's id.}
  state:
    description: C(approved) is in force until it expires, and C(pinned) for good. C(revoked) is never learned again.
    choices: [approved, pinned, revoked]
"""

EXAMPLES = """
- name: Keep a signature
  honeyfarm.deploy.learned_rule: {kind: signature, id: 5f1c0a9e77d2b310, state: pinned}
"""

RETURN = """
rules:
  description: The rules of that kind and id, as C(honeyfarm learned --json) prints them.
  returned: success
  type: list
"""

# The command's verb, and the state that it leads to.
DECISIONS = {"approved": ("approve", "active"), "pinned": ("pin", "pinned"), "revoked": ("revoke", "revoked")}


def main() -> None:
    module = AnsibleModule(
        argument_spec={"kind": {}, "id": {}, "state": {"choices": list(DECISIONS)}},
        required_by={"state": ["kind", "id"]},
        supports_check_mode=True,
    )
    kind, name = ((module.params[key] or "").strip().lower() for key in ("kind", "id"))

    def honeyfarm(*words: str) -> str:
        argv = [module.get_bin_path("honeyfarm", required=True), "learned", *words]
        return str(module.run_command(argv, check_rc=True, expand_user_and_vars=False)[1])

    listed: list[dict[str, Any]] = json.loads(honeyfarm(f"--kind={kind}", "--json"))
    rules = [rule for rule in listed if name in ("", rule["id"])]
    if not module.params["state"]:
        module.exit_json(changed=False, rules=rules)
    if not (kind and name and rules):
        module.fail_json(f"There is no {kind} {name}, or it has expired. `honeyfarm learned` lists the rules.")
    verb, state = DECISIONS[module.params["state"]]
    before = rules[0]["state"]
    if before != state and not module.check_mode:
        honeyfarm(verb, "--", kind, name)
    diff = {"before": {"state": before}, "after": {"state": state}}
    module.exit_json(changed=before != state, rules=[rules[0] | {"state": state}], diff=diff)


if __name__ == "__main__":
    main()
