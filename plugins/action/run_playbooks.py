"""Run other playbooks with this run's options. Ansible itself can neither loop over a playbook nor limit one."""

from __future__ import annotations

import subprocess
import sys
from typing import Any

from ansible import context
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

# Options that an inner run cannot take, and what to do instead.
REFUSED = {
    "subset": "Leave --limit out. scaling_hosts chooses the nodes to replace.",
    "ask_vault_pass": "Use --vault-password-file in place of --ask-vault-pass.",
    "ask_pass": "Use an SSH key in place of --ask-pass.",
    "become_ask_pass": "Use --become-password-file in place of --ask-become-pass.",
    "start_at_task": "Leave --start-at-task out. A run that was cut short is finished by the next.",
    "skip_tags": "Leave --skip-tags out. A new node needs every task.",
    "step": "Leave --step out.",
}


def refusals(options: Any) -> list[str]:
    cures = [cure for option, cure in REFUSED.items() if options.get(option)]
    if set(options["tags"]) - {"all"}:
        cures.append("Leave --tags out. A new node needs every task.")
    return cures


class ActionModule(ActionBase):  # type: ignore[misc]
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        _, arguments = self.validate_argument_spec(
            {name: {"type": "list", "elements": "str", "required": True} for name in ("playbooks", "hosts")}
        )
        if cures := refusals(context.CLIARGS):
            return {"failed": True, "msg": f"This playbook starts others, which have no terminal. {' '.join(cures)}"}
        if not arguments["hosts"] or self._task.check_mode:
            return {"changed": False}

        options = [word for word in sys.argv[1:] if word not in context.CLIARGS["args"]]
        limit = ["--limit", ",".join(arguments["hosts"])] if arguments["hosts"] != ["all"] else []
        argv = [sys.executable, "-m", "ansible", "playbook", *arguments["playbooks"], *options, *limit]
        with subprocess.Popen(
            argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as inner:
            for line in inner.stdout or []:
                Display().display(f"  | {line.rstrip()}")
        if inner.returncode:
            return {"failed": True, "msg": "The run above failed. Cure its cause, and run this again to go on."}
        return {"changed": True}
