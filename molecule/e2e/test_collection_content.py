"""What the collection's tarball holds."""

import re
import tarfile

import pytest
import yaml
from lab_tools import CHECKOUT
from project import copy_checkout, tarball

pytestmark = pytest.mark.no_lab

FOR_DEVELOPERS = re.compile(
    r"(molecule|tests|inventories/lab|inventories/builder/group_vars|terraform/lab|terraform/\w+/tests|\.ci)/"
    r"|scripts/(?![^/]+\.sh$)|[^/]+$"
)
# What a checkout gathers when its lab, its modules and its starter are used in place.
LEFT_BY_USE = """
    .state/lab/id_ed25519 .state/pki/ca.key .venv/installed build/packages.tar vault-password site.retry
    inventories/production/hosts.yml inventories/aws/group_vars/all.yml inventories/aws/shop.aws_ec2.yml
    terraform/lab/key.auto.tfvars terraform/aws/terraform.tfstate terraform/aws/terraform.tfstate.backup
    terraform/aws/shop.tfvars terraform/aws/backend_override.tf terraform/aws/.terraform/modules/a/main.tf
    terraform/production/main.tf terraform/lxd/plan packer/shop.auto.pkrvars.hcl
    playbooks/group_vars/all.yml playbooks/files/site.pem roles/webserver/files/site.key roles/webserver/vars/vault.yml
    starter/.state/id_ed25519 starter/lxd/terraform.tfstate starter/inventory/host_vars/web-1.yml
    starter/inventory/group_vars/all/secrets.yml runtime/lib/build/library.a runtime/id_rsa tests/output/hosts
    plugins/filter/__pycache__/audit.cpython-311.pyc
""".split()  # noqa: SIM905


def test_tarball_of_a_used_checkout_holds_the_product_and_nothing_else(tmp_path):
    checkout = copy_checkout(tmp_path / "checkout")
    tracked = {str(path.relative_to(checkout)) for path in checkout.rglob("*") if path.is_file()}
    for name in LEFT_BY_USE:
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).write_text("private")
    with tarfile.open(tarball(checkout, tmp_path)) as tar:
        packed = {member.name for member in tar if not member.isdir()}
    assert packed - tracked == {"MANIFEST.json", "FILES.json"}
    assert {name for name in tracked - packed if not FOR_DEVELOPERS.match(name)} == set(), "Add these to galaxy.yml"
    assert not [name for name in packed if name.startswith("inventories/lab")]


def test_changelog_has_this_version():
    version = yaml.safe_load((CHECKOUT / "galaxy.yml").read_text())["version"]
    assert f"\n## {version}\n" in (CHECKOUT / "CHANGELOG.md").read_text()
