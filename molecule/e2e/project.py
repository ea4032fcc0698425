"""An operator's project: an empty folder, the collection installed into it, and the starter copied."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from lab_tools import CHECKOUT, ENVIRONMENT, run

COLLECTION = "collections/ansible_collections/honeyfarm/deploy"
PLUGINS = CHECKOUT / ".venv/cloud/plugins"


def copy_checkout(folder):
    """Copy the files that a clone would have, with the edits that are not committed yet."""
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").stdout.split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name, follow_symlinks=False)
    return folder


def tarball(checkout, folder):
    run("ansible-galaxy", "collection", "build", "--output-path", folder, checkout)
    (built,) = folder.glob("honeyfarm-deploy-*.tar.gz")
    return built


def git_url(checkout):
    git = ["git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "--all"], ["commit", "--message", "Test"]):
        run(*git, *step)
    return f"git+file://{checkout}"


class Project:
    def __init__(self, folder, source, platform, **environment):
        """source is "tarball" or "git"."""
        self.folder, self.platform = folder / "project", platform
        self.folder.mkdir()
        checkout = copy_checkout(folder / "source")
        # Only the pinned tools come along. Ansible prefers the project's collection to the link in .venv.
        inherited = {name: text for name, text in ENVIRONMENT.items() if not re.match("ANSIBLE|AWS|PYTHONPATH", name)}
        self.environment = inherited | {"TF_CLI_CONFIG_FILE": os.devnull, "TF_CLI_ARGS_init": f"-plugin-dir={PLUGINS}"}
        self.environment |= environment
        source = tarball(checkout, folder) if source == "tarball" else git_url(checkout)
        self.run("ansible-galaxy", "collection", "install", "--force", "--no-deps", "-p", "collections", source)
        shutil.rmtree(checkout)
        self.run("cp", "-r", f"{COLLECTION}/starter/.", ".")
        self.edit("ansible.cfg", r"(?m)^(inventory = .*,)\w+", rf"\1{platform}")

    def run(self, *argv, check=True):
        result = subprocess.run(
            [str(word) for word in argv],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=3600,
        )
        with (self.folder.parent / "log").open("a") as log:
            log.write(f"$ {argv}\n{result.stdout}")
        assert not check or result.returncode == 0, f"{argv} failed:\n{result.stdout[-6000:]}"
        return result

    def edit(self, name, pattern, replacement):
        text, edits = re.subn(pattern, replacement, Path(self.folder, name).read_text())
        assert edits, f"{name} has no {pattern}"
        Path(self.folder, name).write_text(text)

    def set(self, **settings):
        """Give arguments of the module, or locals, new values."""
        main = self.folder / self.platform / "main.tf"
        for name, value in settings.items():
            if not re.search(rf"(?m)^  {name} +=", main.read_text()):
                self.edit(main, r"(?m)^  source = .*\n", rf"\g<0>  {name} = null\n")
            self.edit(main, rf"(?m)^(  {name} +=) (?!local\.).*", rf"\1 {json.dumps(value)}")

    def terraform(self, *argv, check=True):
        command = self.environment.get("TERRAFORM", "terraform")
        return self.run(command, f"-chdir={self.platform}", *argv, "-no-color", check=check)

    def outputs(self):
        return {name: each["value"] for name, each in json.loads(self.terraform("output", "-json").stdout).items()}
