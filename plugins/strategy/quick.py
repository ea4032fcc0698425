"""Ansible's linear strategy, without the work that it repeats for each task and host."""

from __future__ import annotations

import gc
import importlib
from functools import cache
from typing import Any

from ansible.collections.list import list_collection_dirs
from ansible.plugins import loader

from ..plugin_utils import catalogue

try:
    from ansible_mitogen import planner
    from ansible_mitogen.plugins.strategy.mitogen_linear import StrategyModule as Linear
except ImportError:
    from ansible.plugins.strategy.linear import StrategyModule as Linear

    planner = None

DOCUMENTATION = """
name: quick
short_description: The linear strategy, without the work that it repeats for each task and host
description:
  - Ansible forks a worker for each task and host, which forgets what it loads. This loads the common plugins before.
  - Where the Python package C(mitogen) is installed, each host also keeps one Python for the whole run.
  - No playbook needs it.
author: The honeyfarm project
"""

ACTIONS = ["assert", "command", "copy", "debug", "normal", "set_fact", "template", "validate_argument_spec"]
LOOKUPS = ["ansible.builtin.file", "ansible.builtin.password", "ansible.builtin.template", "honeyfarm.deploy.cves"]


@cache
def preload() -> None:
    for action in ACTIONS:
        loader.action_loader.get(f"ansible.builtin.{action}", class_only=True)
        loader.action_loader.get(f"ansible.legacy.{action}", class_only=True)
    for lookup in LOOKUPS:
        loader.lookup_loader.get(lookup, class_only=True)
    loader.filter_loader.get("honeyfarm.deploy.check_policy")
    loader.test_loader.get("changed")
    importlib.import_module("cryptography.x509")
    catalogue.entries()
    catalogue.personas()
    if planner:
        # Mitogen would list every installed collection for each of our modules that it runs, which takes 0.3 s.
        folders = {folder.decode() for folder in list_collection_dirs()}
        planner._load_collections = lambda invocation: invocation._extra_sys_paths.update(folders)


class StrategyModule(Linear):  # type: ignore[misc]
    def run(self, *args: Any, **kwargs: Any) -> Any:
        preload()
        # A worker's garbage collector would visit, and so copy, every page that it inherited.
        gc.freeze()
        return super().run(*args, **kwargs)
