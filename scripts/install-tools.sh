#!/bin/bash
# Fill .venv with the pinned tools.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"
cd "$checkout"

key="$checkout $(content_key requirements.txt scripts/conda-tools.txt scripts/install-tools.sh)"
[[ $(cat .venv/installed 2>/dev/null) != "$key" ]] || exit 0

say "Installing Ansible and the Python tools"
/usr/bin/python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    die "Ansible needs Python 3.11 or later as /usr/bin/python3. Use Debian 12, Ubuntu 24.04 or later."
.venv/bin/python -m pip --version &>/dev/null || /usr/bin/python3 -m venv --clear .venv
.venv/bin/python -m pip install --quiet --disable-pip-version-check --constraint requirements.txt uv
uv pip install --quiet --python .venv --requirement requirements.txt
# Ansible imports much for each task, and Python may be told not to keep what it compiles. Few collections are used.
.venv/bin/python -m compileall -qq -j0 -x '/ansible_collections/(?!community/crypto/|ansible/posix/)' .venv/lib || true

# Ansible searches Python's path for collections, so honeyfarm.deploy resolves under any configuration.
namespace=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/ansible_collections/honeyfarm
mkdir -p "$namespace"
ln -sfn "$checkout" "$namespace/deploy"

say "Installing Terraform, Go and their linters"
.venv/bin/python scripts/install_conda_tools.py scripts/conda-tools.txt .venv/tools
for tool in go gofmt staticcheck terraform tflint; do
    ln -sf "../tools/bin/$tool" .venv/bin/
done

# Debian 12's Packer has the LXD builder built in, and Debian 13 has no Packer, so every host unpacks that one.
packer=$cache/packer-bookworm
if [[ ! -x $packer ]]; then
    say "Unpacking Packer"
    mkdir -p "$cache"
    as_root mmdebstrap --quiet --variant=extract --include=packer bookworm - |
        tar --extract --to-stdout ./usr/bin/packer >"$packer.part"
    chmod +x "$packer.part"
    mv "$packer.part" "$packer"
fi
install "$packer" .venv/bin/packer

echo "$key" >.venv/installed
