#!/usr/bin/python3
"""Start a new lighttpd on the old one's listening sockets, and let the old one finish its requests.

lighttpd's own reload runs as www-data, so keys and secrets would have to be readable by every CGI script.
systemd finds the new main process in the PID file.
"""

import contextlib
import ctypes
import os
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

LIGHTTPD = ["/usr/sbin/lighttpd", "-f", "/etc/lighttpd/lighttpd.conf"]
PID_FILE = Path("/run/lighttpd.pid")
SYS_PIDFD_GETFD = 438
FIRST_PASSED_FD = 3


def listeners(pid: int) -> dict[str, int]:
    """Return the descriptor numbers of the process's listening TCP sockets, by address."""
    found = {}
    for name in os.listdir(f"/proc/{pid}/fd"):
        # Most descriptors are no listeners, and any may close meanwhile.
        with contextlib.suppress(FileNotFoundError):
            if not os.readlink(f"/proc/{pid}/fd/{name}").startswith("socket:"):
                continue
            with contextlib.suppress(OSError), socket.socket(fileno=borrow(pid, int(name))) as copy:
                if copy.family != socket.AF_UNIX and copy.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN):
                    host, port = copy.getsockname()[:2]
                    found[f"[{host}]:{port}" if ":" in host else f"{host}:{port}"] = int(name)
    return found


def borrow(pid: int, number: int) -> int:
    """Return our own copy of another process's descriptor."""
    process = os.pidfd_open(pid)
    copy: int = ctypes.CDLL(None, use_errno=True).syscall(SYS_PIDFD_GETFD, process, number, 0)
    os.close(process)
    if copy < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return copy


def start(old: int, numbers: list[int]) -> int:
    """Start lighttpd with the old process's descriptors, and return its exit status once it serves."""
    passed = range(FIRST_PASSED_FD, FIRST_PASSED_FD + len(numbers))
    for target, number in zip(passed, numbers, strict=True):
        os.dup2(borrow(old, number), target)
    # The old process empties the file that it has open when it exits.
    PID_FILE.unlink(missing_ok=True)
    environment = os.environ | {"LISTEN_PID": f"parent:{os.getpid()}", "LISTEN_FDS": str(len(numbers))}
    return subprocess.run(LIGHTTPD, env=environment, pass_fds=passed, check=False).returncode


def main(old: int) -> int:
    config = subprocess.run([*LIGHTTPD, "-p"], capture_output=True, check=True, encoding="latin-1").stdout
    if re.search(r'server\.systemd-socket-activation\s*=\s*"enable"', config):
        status = start(old, [number for address, number in listeners(old).items() if f'"{address}"' in config])
        if status:
            PID_FILE.write_text(f"{old}\n")
        else:
            os.kill(old, signal.SIGINT)
        return status
    # This configuration takes no sockets, so its ports are closed for a moment.
    os.kill(old, signal.SIGINT)
    with contextlib.suppress(FileNotFoundError):
        while listeners(old):
            time.sleep(0.005)
    return start(old, [])


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1])))
