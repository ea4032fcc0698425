"""A stand-in for the agent, which holds a clone still once it has redacted itself. See runtime/PROTOCOL.md."""

from __future__ import annotations

import re
import shutil
import socket
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

FOLDER = Path("/run/honeyfarm")
VERSION, MESSAGE_MAX = 1, 128 * 1024
POLICY, REFUSE, MIGRATE, SCOPE = 1, 4, 9, 13
CVE, REASON, WAIT_MS, BUDGET_TAGS, RULE = 2, 3, 16, range(17, 21), 27
DIVERSION_SECONDS = 30
LONG_WAIT = (WAIT_MS, struct.pack("<Q", 600_000))


def message(kind: int, *fields: tuple[int, bytes]) -> bytes:
    return bytes([VERSION, kind]) + b"".join(struct.pack("<BI", tag, len(value)) + value for tag, value in fields)


class Agent:
    def __init__(self, cves: Iterable[str]) -> None:
        FOLDER.mkdir()
        budget = [(tag, struct.pack("<Q", 100)) for tag in BUDGET_TAGS]
        rules = [(RULE, message(SCOPE, (CVE, cve.encode()))) for cve in cves]
        (FOLDER / "policy").write_bytes(message(POLICY, *rules, LONG_WAIT, *budget))
        (FOLDER / "budget").write_bytes(bytes(64 * 1024))
        (FOLDER / "refusals").touch()
        self.listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.listener.bind(str(FOLDER / "agent.sock"))
        self.listener.listen()
        self.listener.settimeout(DIVERSION_SECONDS)
        for file in FOLDER.iterdir():
            shutil.chown(file, "www-data")

    @contextmanager
    def clone(self) -> Iterator[int]:
        """Give the next clone's pid, and afterwards have it answer as the patched server.

        A clone says nothing until it enters a decoy. Told to migrate, it forks a traveller that does, and waits.
        """
        try:
            peer, _ = self.listener.accept()
        except TimeoutError:
            reasons = re.findall(rb"\x03.\0\0\0([a-z-]+)", (FOLDER / "refusals").read_bytes(), re.DOTALL)
            reason = reasons[-1].decode() if reasons and reasons[-1] != b"audit" else "no check fired"
            raise RuntimeError(f"the attack made no clone: {reason}") from None
        ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with peer, ours:
            ours.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
            ours.settimeout(DIVERSION_SECONDS)
            with theirs:
                peer.recv(MESSAGE_MAX)
                socket.send_fds(peer, [message(MIGRATE, LONG_WAIT)], [theirs.fileno()])
            ready, credentials, *_ = ours.recvmsg(MESSAGE_MAX, socket.CMSG_SPACE(12))
            if not ready:
                raise RuntimeError("the clone died while it redacted itself")
            traveller = struct.unpack("3i", credentials[0][2])[0]
            yield int(Path(f"/proc/{traveller}/stat").read_text().rpartition(")")[2].split()[1])
            peer.send(message(REFUSE, (REASON, b"audit")))
