"""Filters that check and normalise the operator's settings.

Each returns `value` and `problem`, which is empty or names a cause and its cure. A role asserts on
`problem`: an exception would reach the operator buried in Ansible's account of the template.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..plugin_utils import (
    acme,
    agent,
    alerts,
    arming,
    balancing,
    catalogue,
    console,
    custody,
    decoy_files,
    heap_guard,
    monitor,
    patch_folders,
    personas,
    probes,
    rollouts,
    scaling,
    secret_settings,
    signatures,
    sites,
)
from ..plugin_utils.values import Invalid


def _checked(check: Callable[..., Any]) -> Callable[..., dict[str, Any]]:
    def run(*args: Any, extra_dirs: Any = None, **kwargs: Any) -> dict[str, Any]:
        try:
            with catalogue.including(extra_dirs):
                return {"value": check(*args, **kwargs), "problem": ""}
        except Invalid as problem:
            return {"value": None, "problem": str(problem)}

    return run


class FilterModule:
    def filters(self) -> dict[str, Callable[..., dict[str, Any]]]:
        return {
            "check_acme_orders": _checked(acme.orders),
            "check_agent": _checked(agent.settings),
            "check_alerts": _checked(alerts.settings),
            "check_armable": _checked(arming.armable),
            "check_balancer": _checked(balancing.settings),
            "check_certificates": _checked(secret_settings.certificates),
            "check_console": _checked(console.settings),
            "check_custody": _checked(custody.settings),
            "check_custody_mode": _checked(custody.mode),
            "check_custody_plan": _checked(custody.plan),
            "check_decoy_files": _checked(decoy_files.entries),
            "check_heap_guard": _checked(heap_guard.settings),
            "check_left_out": _checked(arming.left_out),
            "check_monitor": _checked(monitor.settings),
            "check_patch_folders": _checked(patch_folders.build_inputs),
            "check_personas": _checked(personas.by_server),
            "check_plan": _checked(scaling.plan),
            "check_policy": _checked(arming.agent_settings),
            "check_pool_size": _checked(arming.pool_size),
            "check_probes": _checked(probes.for_server),
            "check_replaceable": _checked(scaling.replaceable),
            "check_rollout": _checked(rollouts.settings),
            "check_secrets": _checked(secret_settings.secrets),
            "check_self_test": _checked(probes.for_self_test),
            "check_server_name": _checked(sites.server_name),
            "check_signatures": _checked(signatures.settings),
            "check_turns": _checked(rollouts.turns),
            "check_webserver": _checked(sites.settings),
        }
