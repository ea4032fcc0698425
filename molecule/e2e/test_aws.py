"""The AWS module, inventory and image source. AWS is moto on loopback, so no instance ever boots."""

import json
import os
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import boto3
import pytest
from lab_tools import CHECKOUT, ENVIRONMENT, refusal, run
from project import COLLECTION, PLUGINS, Project
from waiting import FULL_COUNTS, count, until

pytestmark = pytest.mark.no_lab

REGION = "eu-west-1"
TOOLS = count(["terraform"], ["terraform", "tofu"])
SIZES = {"lb": 2, "nginx": 1, "decoy": 1}
DEBIAN = {
    "ami_id": "ami-0123456789abcdef0",
    "name": "debian-13-amd64-20260101-1",
    "owner_id": "136693071363",
    "public": True,
    "root_device_type": "ebs",
    "root_device_name": "/dev/xvda",
}


class Mock:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"
        self.environment = {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_URL": self.url,
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "NO_PROXY": "127.0.0.1",
        }
        session = boto3.Session("testing", "testing", region_name=REGION)
        self.ec2, self.elb = (session.client(service, endpoint_url=self.url) for service in ("ec2", "elbv2"))

    def image(self, name):
        disk = {"DeviceName": "/dev/sda1", "Ebs": {"VolumeSize": 10}}
        return self.ec2.register_image(Name=name, RootDeviceName="/dev/sda1", BlockDeviceMappings=[disk])["ImageId"]

    def nodes(self):
        filters = [{"Name": "instance-state-name", "Values": ["running"]}, {"Name": "tag:Name", "Values": ["myfarm-*"]}]
        found = [n for r in self.ec2.describe_instances(Filters=filters)["Reservations"] for n in r["Instances"]]
        return {next(tag["Value"] for tag in node["Tags"] if tag["Key"] == "Name"): node for node in found}


@pytest.fixture(scope="module")
def aws(tmp_path_factory):
    images = tmp_path_factory.mktemp("moto") / "images.json"
    images.write_text(json.dumps([DEBIAN]))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    argv = ["moto_server", "--host", "127.0.0.1", "--port", str(port)]
    environment = ENVIRONMENT | {"MOTO_AMIS_PATH": str(images), "AWS_EC2_METADATA_DISABLED": "true"}
    with subprocess.Popen(argv, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            until(listens, "moto to start", 120)
            yield Mock(port)
        finally:
            server.terminate()


def own_network(ec2):
    vpc = ec2.create_vpc(CidrBlock="10.5.0.0/16")["Vpc"]["VpcId"]

    def subnet(zone, third):
        return ec2.create_subnet(VpcId=vpc, AvailabilityZone=zone, CidrBlock=f"10.5.{third}.0/24")["Subnet"]["SubnetId"]

    subnets = {
        zone: {"public_id": subnet(zone, n), "private_id": subnet(zone, 10 + n), "decoy_cidr": f"10.5.{20 + n}.0/24"}
        for n, zone in enumerate([f"{REGION}a", f"{REGION}b"])
    }
    return {"vpc_id": vpc, "subnets": subnets}


@pytest.fixture(scope="module", params=TOOLS)
def applying(request, aws, tmp_path_factory):
    """Terraform makes its network, and OpenTofu is given one. The provider sleeps for a minute meanwhile."""
    project = Project(tmp_path_factory.mktemp("aws"), "git", "aws", TERRAFORM=request.param, **aws.environment)
    # moto has no Instance Connect Endpoint.
    project.set(image=aws.image(request.param), pool_sizes=SIZES, ssh_cidrs=["10.20.0.0/24"], deletion_protection=False)
    if request.param == "tofu":
        project.set(network=own_network(aws.ec2))
    project.edit("aws/main.tf", r"  region = local.region\n", r"\g<0>  skip_metadata_api_check = true\n")
    project.run("make", "init")
    with ThreadPoolExecutor(1) as pool:
        yield project, pool.submit(project.terraform, "apply", "-auto-approve", "-parallelism=40")
    project.terraform("destroy", "-auto-approve", "-parallelism=40")
    assert aws.nodes() == {}
    assert aws.elb.describe_load_balancers()["LoadBalancers"] == []
    assert aws.ec2.describe_subnets(Filters=[{"Name": "tag:honeyfarm:farm", "Values": ["myfarm"]}])["Subnets"] == []


@pytest.fixture
def project(applying):
    project, applied = applying
    applied.result()
    return project


def module_tests(folder, tool, platform, edit=None):
    shutil.copytree(CHECKOUT / "terraform", folder, ignore=shutil.ignore_patterns(".*", "lab"), dirs_exist_ok=True)
    if edit:
        file, right, wrong = folder / platform / edit[0], *edit[1:]
        assert right in file.read_text()
        file.write_text(file.read_text().replace(right, wrong))
    run(tool, f"-chdir={folder / platform}", "init", f"-plugin-dir={PLUGINS}")
    return run(tool, f"-chdir={folder / platform}", "test", "-no-color", check=False, timeout=900)


# The tests that take `applying` and not `project` only use the wait.
@pytest.mark.parametrize("platform", ["aws", "lxd"])
def test_modules_own_tests_pass(applying, tmp_path, platform):
    result = module_tests(tmp_path, "terraform", platform)
    assert result.returncode == 0 and " 0 passed" not in result.stdout, result.stdout


if FULL_COUNTS:

    @pytest.mark.parametrize(
        ("edit", "complaint"),
        [
            (("main.tf", '"required"', '"optional"'), "must need IMDSv2"),
            (("main.tf", "encrypted   = true", "encrypted   = false"), "must be encrypted"),
            (("main.tf", 'role == "web" ? var', 'role != "lb" ? var'), "Only web nodes may have an instance role"),
            (("firewall.tf", 'setproduct(["lb",', 'setproduct(["decoy", "lb",'), "must start no connection"),
            (("network.tf", "= aws_route_table.decoy.id", "= aws_route_table.public[0].id"), "no route out"),
        ],
    )
    def test_modules_own_tests_notice_a_broken_rule(tmp_path, edit, complaint):
        assert complaint in refusal(module_tests(tmp_path, "terraform", "aws", edit))


def test_policy_scanner_reports_nothing_unexplained(applying):
    options = ["--framework", "terraform", "--skip-download", "--output", "json", "--soft-fail"]
    scan = run("env", "CKV_SKIP_PACKAGE_UPDATE_CHECK=true", "checkov", "--directory", "terraform/aws", *options)
    results = json.loads(scan.stdout)["results"]
    assert [(each["check_id"], each["resource"]) for each in results["failed_checks"]] == []
    assert results["parsing_errors"] == []
    assert {"CKV_AWS_79", "CKV_AWS_8", "CKV_AWS_24"} <= {each["check_id"] for each in results["passed_checks"]}
    assert all(each["check_result"]["suppress_comment"].endswith(".") for each in results["skipped_checks"])


def test_second_plan_is_empty(project):
    project.terraform("plan", "-detailed-exitcode")


def test_decoy_host_has_no_way_out(project, aws):
    host = aws.nodes()["myfarm-decoy-1"]
    assert "IamInstanceProfile" not in host and "PublicIpAddress" not in host
    filters = [{"Name": "association.subnet-id", "Values": [host["SubnetId"]]}]
    (table,) = aws.ec2.describe_route_tables(Filters=filters)["RouteTables"]
    assert [route["GatewayId"] for route in table["Routes"]] == ["local"]
    groups = [group["GroupId"] for group in host["SecurityGroups"]]
    (group,) = aws.ec2.describe_security_groups(GroupIds=groups)["SecurityGroups"]
    assert group["IpPermissionsEgress"] == []
    assert {rule["FromPort"] for rule in group["IpPermissions"]} == {22, 7443, 7444}


def test_state_holds_no_secret(project):
    state = (project.folder / "aws/terraform.tfstate").read_text()
    assert (project.folder / ".state/id_ed25519.pub").read_text().strip() in state
    assert "PRIVATE KEY" not in state and "testing" not in state


def test_inventory_finds_the_nodes(project, aws):
    inventory = json.loads(project.run("ansible-inventory", "--list").stdout)
    nodes, variables = project.outputs()["nodes"], inventory["_meta"]["hostvars"]
    assert nodes.keys() == variables.keys() == aws.nodes().keys()
    for name, node in nodes.items():
        assert name in inventory[node["group"]]["hosts"]
        assert variables[name]["honeyfarm_address"] == variables[name]["ansible_host"] == node["address"]
        assert variables[name]["honeyfarm_offline"] == (node["group"] == "decoy_hosts")
    assert inventory["webservers"]["hosts"] == ["myfarm-nginx-1"]
    assert len(variables["myfarm-lb-1"]["haproxy_proxy_protocol_from"]) == 2


if FULL_COUNTS:

    def test_a_new_image_outdates_the_nodes_and_replaces_none(project, aws):
        project.set(image=aws.image(f"new-{project.environment['TERRAFORM']}"))
        options = ["--check", "--extra-vars", "scaling_allow_downtime=true"]
        said = project.run("ansible-playbook", "honeyfarm.deploy.replace", *options).stdout
        assert "- - myfarm-lb-1 - myfarm-nginx-1 - myfarm-decoy-1 - - myfarm-lb-2" in " ".join(said.split())

    def test_a_balancer_leaves_and_rejoins_the_target_groups(project, aws):
        def step(name, host):
            role = {"name": "honeyfarm.deploy.rollout", "tasks_from": f"aws_{name}"}
            play = {"hosts": host, "gather_facts": False, "tasks": [{"import_role": role}]}
            (project.folder / "step.yml").write_text(json.dumps([play]))
            return project.run("ansible-playbook", "step.yml", check=False)

        def healthy():
            groups = [group["TargetGroupArn"] for group in aws.elb.describe_target_groups()["TargetGroups"]]
            targets = [
                t for g in groups for t in aws.elb.describe_target_health(TargetGroupArn=g)["TargetHealthDescriptions"]
            ]
            return sorted(each["Target"]["Id"] for each in targets if each["TargetHealth"]["State"] == "healthy")

        first, second = (project.outputs()["nodes"][f"myfarm-lb-{number}"]["address"] for number in (1, 2))
        result = step("drain", "myfarm-lb-1")
        assert result.returncode == 0, result.stdout
        assert healthy() == [second, second]
        assert "No other balancer is healthy" in refusal(step("drain", "myfarm-lb-2"))
        result = step("return", "myfarm-lb-1")
        assert result.returncode == 0, result.stdout
        assert healthy() == sorted([first, first, second, second])


def test_packer_makes_an_image_from_debians(project, aws, tmp_path):
    """With no machine to log in to, this runs the source without the provisioners."""
    for name in ("sources", "variables"):
        shutil.copy(project.folder / COLLECTION / f"packer/{name}.pkr.hcl", tmp_path)
    mocked = f'communicator = "none"\ncustom_endpoint_ec2 = "{aws.url}"\nskip_metadata_api_check = true'
    (tmp_path / "build.pkr.hcl").write_text(f'build {{\nsource "source.amazon-ebs.node" {{\n{mocked}\n}}\n}}\n')
    name = f"packed-{project.environment['TERRAFORM']}"
    settings = {"name": name, "build_dir": "unused", "aws_region": REGION}
    project.run("packer", "build", *(f"-var={key}={value}" for key, value in settings.items()), tmp_path)
    assert len(aws.ec2.describe_images(Filters=[{"Name": "tag:Name", "Values": [name]}])["Images"]) == 1
