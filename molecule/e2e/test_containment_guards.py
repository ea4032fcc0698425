"""The decoy package's own tests, which need a node. They turn each guard off in turn, as the agent cannot."""

from lab_tools import run
from waiting import count


def test_decoy_package_on_a_node(farm, tmp_path, keep):
    program = tmp_path / "decoy.test"
    run("env", "CGO_ENABLED=0", "go", "-C", "runtime", "test", "-c", "-tags", "node", "-o", program, "./internal/decoy")
    host = farm.decoy_host
    remote = keep(host.file(f"{keep(host.folder())}/decoy.test", program.read_bytes(), mode="700"))
    result = host.call(remote, "-test.v", "-crowd", count(30, 500), timeout=600)
    report = (result.stdout + result.stderr).decode(errors="replace")
    assert result.returncode == 0, report
    assert "--- PASS: TestNodeListenersAreOutOfReach" in report
