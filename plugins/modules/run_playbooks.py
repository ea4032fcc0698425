"""The documentation of the action plugin of this name."""

DOCUMENTATION = """
module: run_playbooks
short_description: Run other playbooks on some hosts, with this run's options
description: It shows their output as it comes. With no hosts, or in check mode, it only checks the options.
author: The honeyfarm project
options:
  playbooks: {description: Paths or full names., type: list, elements: str, required: true}
  hosts: {description: The hosts or patterns to limit them to., type: list, elements: str, required: true}
"""
