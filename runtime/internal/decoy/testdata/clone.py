"""Stand in for a clone: enter a decoy as PROTOCOL.md says, then run a shell command.

Descriptor 3 is a socket to the test, and the namespaces follow in ENTER's order.
The variable ORDER is JSON: the filter, the command, and the guards to leave off.
"""

import array
import base64
import ctypes
import json
import os
import socket

TEST, NAMESPACES = 3, ("user", "mnt", "net", "ipc", "uts", "cgroup", "pid", "time")
PR_SET_DUMPABLE, PR_SET_NO_NEW_PRIVS, SYS_CAPSET, SYS_SECCOMP, NEW_LISTENER = 4, 38, 126, 317, 8

order = json.loads(os.environ["ORDER"])
off = order["Without"] or []
libc = ctypes.CDLL(None, use_errno=True)
test = socket.socket(fileno=TEST)
test.set_inheritable(False)


def check(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


check(libc.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0))
for fd, name in enumerate(NAMESPACES, TEST + 1):
    if name not in off:
        check(libc.setns(fd, 0))
    os.close(fd)
if child := os.fork():
    os._exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) & 0xFF)

os.setsid()
os.setgroups([])
os.setresgid(33, 33, 33)
os.setresuid(33, 33, 33)
check(libc.syscall(SYS_CAPSET, (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()))
check(libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
if "undumpable" in off:
    check(libc.prctl(PR_SET_DUMPABLE, 1, 0, 0, 0))
listener = array.array("i")
if "seccomp" not in off:
    code = base64.b64decode(order["Filter"])
    buffer = ctypes.create_string_buffer(code)
    program = (ctypes.c_uint64 * 2)(len(code) // 8, ctypes.addressof(buffer))
    fd = check(libc.syscall(SYS_SECCOMP, 1, NEW_LISTENER if order["Executes"] else 0, program))
    if order["Executes"]:
        listener.append(fd)
test.sendmsg([b"e"], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, listener)])
for fd in listener:
    os.close(fd)
test.recv(1)

# Like a server's CGI, the shell comes from a fork that is not dumpable, and its parent stays.
os.chdir("/tmp")
if shell := os.fork():
    os._exit(os.waitstatus_to_exitcode(os.waitpid(shell, 0)[1]) & 0xFF)
try:
    os.execve("/bin/bash", ["bash", "-c", order["Command"]], {"PATH": "/usr/bin:/usr/sbin"})
except OSError as error:
    os.write(2, f"exec: {error.strerror}".encode())
    os._exit(126)
