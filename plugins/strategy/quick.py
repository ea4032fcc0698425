"""Ansible's linear strategy, without the work that it repeats for each task and host."""

from __future__ import annotations

import gc
import importlib
from functools import cache
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.collections.list import list_collection_dirs
from ansible.plugins import loader

from ..plugin_utils import catalogue, template_cache

try:
    from ansible_mitogen import module_finder, planner
    from ansible_mitogen.plugins.strategy.mitogen_linear import StrategyModule as Linear
except ImportError:
    from ansible.plugins.strategy.linear import StrategyModule as Linear

    planner = None

DOCUMENTATION = """
name: quick
short_description: The linear strategy, without the work that it repeats for each task and host
description:
  - Ansible forks a worker for each task and host, which forgets what it loads. This loads the common plugins before,
    and has workers share the templates that they compile.
  - Where the Python package C(mitogen) is installed, each host also keeps one Python for the whole run.
  - No playbook needs it.
author: The honeyfarm project
"""

ACTIONS = ["assert", "command", "copy", "debug", "normal", "set_fact", "template", "validate_argument_spec"]
LOOKUPS = ["ansible.builtin.file", "ansible.builtin.password", "ansible.builtin.template", "honeyfarm.deploy.cves"]
# One of each file of filters.
FILTERS = ["honeyfarm.deploy.check_policy", "intersect", "combine", "urlsplit"]


@cache
def preload() -> None:
    for action in ACTIONS:
        loader.action_loader.get(f"ansible.builtin.{action}", class_only=True)
        loader.action_loader.get(f"ansible.legacy.{action}", class_only=True)
    for lookup in LOOKUPS:
        loader.lookup_loader.get(lookup, class_only=True)
    for name in FILTERS:
        loader.filter_loader.get(name)
    loader.test_loader.get("changed")
    importlib.import_module("cryptography.x509")
    template_cache.install(Path(constants.DEFAULT_LOCAL_TMP))
    catalogue.entries()
    catalogue.personas()
    if planner:
        # Mitogen would list every installed collection for each of our modules that it runs, which takes 0.3 s.
        folders = {folder.decode() for folder in list_collection_dirs()}
        planner._load_collections = lambda invocation: invocation._extra_sys_paths.update(folders)
        # For each module it would also compile all of Ansible's module_utils, only to list their imports.
        walk_imports = module_finder.walk_imports
        module_finder.compile = cache(compile)
        module_finder.walk_imports = cache(lambda *given: list(walk_imports(*given)))


class StrategyModule(Linear):  # type: ignore[misc]
    def run(self, *args: Any, **kwargs: Any) -> Any:
        preload()
        # A worker's garbage collector would visit, and so copy, every page that it inherited.
        gc.freeze()
        return super().run(*args, **kwargs)
