"""The audited site: its files, the operator's secrets, a backend, and the server's process."""

from __future__ import annotations

import http.server
import secrets
import shlex
import shutil
import socket
import struct
import subprocess
import threading
import time
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from servers import SERVERS

SOURCES = Path(__file__).resolve().parents[4]
# runtime/lib/audit knows this folder, and patches/*/audit.conf the ports.
FOLDER = Path("/run/honeyfarm-audit")
HTTP_PORT, TLS_PORT, BACKEND_PORT = 80, 443, 8000
PAGE = b"A public page.\n" * 1362
START_SECONDS = 60


class Backend(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.send_header("Content-Length", str(len(PAGE)))
        self.send_header("Accept-Ranges", "bytes")
        self.end_headers()
        self.wfile.write(PAGE)

    do_POST = do_GET

    def log_message(self, *_: Any, **__: Any) -> None:
        pass


def start_backend() -> None:
    backend = http.server.ThreadingHTTPServer(("127.0.0.1", BACKEND_PORT), Backend)
    backend.socket.listen(128)
    threading.Thread(target=backend.serve_forever, daemon=True).start()


def write_files() -> None:
    for folder in ["html", "assets", "cgi-bin", "lib", "tmp"]:
        (FOLDER / folder).mkdir()
    shutil.chown(FOLDER / "tmp", "www-data")
    (FOLDER / "html/index.html").write_bytes(PAGE)
    (FOLDER / "cgi-bin/status").write_text("#!/bin/sh\necho Content-Type: text/plain\necho\necho up\n")
    (FOLDER / "cgi-bin/status").chmod(0o755)


def write_private_key() -> list[bytes]:
    """Return pieces of the key's secret numbers, in both byte orders."""
    command = "openssl req -x509 -newkey rsa:2048 -noenc -subj /CN=localhost -keyout key.pem -out certificate.pem"
    subprocess.run(command.split(), cwd=FOLDER, check=True, capture_output=True)
    key = load_pem_private_key((FOLDER / "key.pem").read_bytes(), None)
    assert isinstance(key, rsa.RSAPrivateKey)
    numbers = key.private_numbers()
    pieces = [number.to_bytes(256, "big")[-48:-16] for number in (numbers.p, numbers.q, numbers.d)]
    return pieces + [piece[::-1] for piece in pieces] + (FOLDER / "key.pem").read_bytes().split()[13:14]


class Stage:
    def __init__(self, order: dict[str, Any], without: list[str]) -> None:
        self.package, self.parts = order["package"], Path(order["parts"])
        self.server = SERVERS[self.package]
        # Separators in a secret stay in its honey value, so the listed one has some.
        listed = "-".join(secrets.token_hex(6) for _ in range(3))
        unlisted = secrets.token_hex(16)
        ticket_key = secrets.token_bytes(self.server.ticket_size)
        self.environment: dict[str, str] = {"AUDIT_SECRET": unlisted} | order["environment"]
        self.planted = {
            "the configuration's secret": [listed.encode()],
            "the environment's secret": [unlisted.encode()],
            "the session ticket key": [ticket_key[at : at + 16] for at in range(0, len(ticket_key), 16)],
        }
        given = {f"taint_audit_secrets[{number}]": value for number, value in enumerate(order["secrets"])}
        given |= {f"taint_audit_environment.{name}": value for name, value in order["environment"].items()}
        self.given = {name: [value.encode()] for name, value in given.items()}

        FOLDER.mkdir()
        write_files()
        values = [value for needles in (self.planted | self.given).values() for value in needles]
        (FOLDER / "values").write_bytes(b"".join(struct.pack("<I", len(value)) + value for value in values))
        (FOLDER / "secrets").write_text("".join(f"{value}\0" for value in [listed, *order["secrets"]]))
        (FOLDER / "ticket.key").write_bytes(self.server.ticket_header + ticket_key)
        self.unlabelled = {"the private key": write_private_key()}
        for rule in without:
            (FOLDER / f"without-{rule}").touch()
        self.write_configuration(listed, order["configuration"])

    def write_configuration(self, listed: str, extra: str) -> None:
        modules = sorted(self.parts.glob("modules/*.so"))
        for module in [*self.parts.glob("server/*.so"), *modules]:
            (FOLDER / "lib" / module.name).symlink_to(module)
        loads = [self.server.load_module.format(path=path, name=path.stem.removeprefix("mod_")) for path in modules]
        text = (SOURCES / "patches" / self.package / "audit.conf").read_text()
        for name, value in {
            "FOLDER": str(FOLDER),
            "MODULES": "\n".join(loads),
            "EXTRA": extra,
            "SECRET": listed,
        }.items():
            text = text.replace(f"@{name}@", value)
        (FOLDER / "server.conf").write_text(text)

    def start(self) -> None:
        start_backend()
        with (FOLDER / "log").open("ab") as log:
            process = subprocess.Popen(
                shlex.split(self.server.command.format(parts=shlex.quote(str(self.parts)))),
                cwd=FOLDER,
                env=self.environment | {"LD_LIBRARY_PATH": f"{self.parts}/tools:{self.parts}/library"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        deadline = time.monotonic() + START_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", TLS_PORT)) == 0:
                    return
            time.sleep(0.05)
        raise RuntimeError(f"{self.package} did not start")

    def log(self) -> str:
        """The end of the server's log. A server quotes the configuration that it rejects."""
        text = (FOLDER / "log").read_bytes()
        for value in sorted((value for values in self.given.values() for value in values), key=len, reverse=True):
            text = text.replace(value, b"(a secret)")
        return "\n".join(text.decode(errors="replace").splitlines()[-15:])
