"""Running the lab's own tools from tests."""

import functools
import json
import os
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
ENVIRONMENT = {**os.environ, "PATH": f"{CHECKOUT}/.venv/bin:{os.environ['PATH']}", "CHECKPOINT_DISABLE": "1"}


def run(*argv, check=True, stdin="", timeout=300):
    """Run a command in the checkout. Its stdout includes its stderr only when it is allowed to fail."""
    result = subprocess.run(
        [str(word) for word in argv],
        cwd=CHECKOUT,
        env=ENVIRONMENT,
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if check else subprocess.STDOUT,
        text=True,
        timeout=timeout,
    )
    assert not check or result.returncode == 0, f"{argv} failed:\n{result.stdout}\n{result.stderr}"
    return result


@functools.cache
def trial_program(name):
    """Compile one of the Go programs that only tests and benchmarks use."""
    program = CHECKOUT / f"build/bin/{name}-trial"
    run("env", "CGO_ENABLED=0", "go", "build", "-C", "runtime", "-trimpath", "-o", program, f"./cmd/{name}-trial")
    return program


def refusal(result):
    """Return a failed command's message, with Terraform's line breaks undone."""
    assert result.returncode != 0, result.stdout
    return " ".join(result.stdout.split())


def instances():
    listing = json.loads(run("lxc", "query", "/1.0/instances?recursion=1").stdout)
    return {instance["name"]: instance for instance in listing}


def delete_instances(prefix):
    for name in instances():
        if name.startswith(prefix):
            run("lxc", "delete", "--force", name)
