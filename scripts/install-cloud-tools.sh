#!/bin/bash
# Fill .venv/cloud with what only tests need: OpenTofu, the AWS provider, a mock of AWS and a policy scanner.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"
cd "$checkout"

prefix=.venv/cloud
key="$checkout $(content_key scripts/cloud-tools scripts/conda-tools.txt scripts/install-cloud-tools.sh)"
[[ $(cat $prefix/installed 2>/dev/null) != "$key" ]] || exit 0

say "Installing OpenTofu, the AWS provider, moto and Checkov"
uv venv --quiet --clear --python /usr/bin/python3 $prefix
uv pip install --quiet --python $prefix --requirement scripts/cloud-tools/requirements.txt
.venv/bin/python scripts/install_conda_tools.py scripts/cloud-tools/conda.txt $prefix/tools
ln -sf ../cloud/tools/bin/tofu ../cloud/bin/{checkov,moto_server} .venv/bin/

# One folder offers every provider, under the names that Terraform and OpenTofu each look for.
for registry in registry.terraform.io registry.opentofu.org; do
    mkdir -p $prefix/plugins/$registry/hashicorp
    cp --recursive --link {.venv,$prefix}/tools/plugins/*/hashicorp/* $prefix/plugins/$registry/hashicorp/
done

echo "$key" >$prefix/installed
