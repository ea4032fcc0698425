"""Runs on a web node: times CRIU's dump and restore of one process, among its mounts and with images in memory."""

import json
import os
import subprocess
import sys
import tempfile
import time


def timed(command, images):
    start = time.perf_counter()
    result = subprocess.run([*command, "-D", images, "--manage-cgroups=ignore"], capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{command} failed: {result.stderr[-2000:]}")
    return (time.perf_counter() - start) * 1000


def dump_and_restore(pid):
    # Without CAP_SYS_RESOURCE, CRIU can read the limits only of its own real user.
    as_server = ["setpriv", "--ruid=www-data", "--rgid=www-data", "--keep-groups"]
    with tempfile.TemporaryDirectory(dir="/dev/shm") as images:
        dump = timed([*as_server, "criu", "dump", "-t", str(pid)], images)
        while os.path.exists(f"/proc/{pid}"):
            time.sleep(0.001)
        return dump + timed(["criu", "restore", "--restore-detached"], images)


if __name__ == "__main__":
    order = json.load(sys.stdin)
    # CRIU would dump and restore any namespace that is not its own, and a server's unit may have these two.
    for namespace in [os.open(f"/proc/{order['pid']}/ns/{kind}", os.O_RDONLY) for kind in ("uts", "mnt")]:
        os.setns(namespace)
    json.dump([dump_and_restore(order["pid"]) for _ in range(order["count"])], sys.stdout)
