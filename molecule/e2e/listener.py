"""A TCP listener of our own on a node, which tells what reached it."""

import contextlib
import json
from dataclasses import dataclass, field

# Connections wait in the backlog until the input ends.
PROGRAM = """
import json, select, socket, sys
server = socket.create_server(("0.0.0.0", 0))
print(server.getsockname()[1], flush=True)
sys.stdin.read()
peers = []
while select.select([server], [], [], 0)[0]:
    peers.append(server.accept()[1][0])
print(json.dumps(peers))
"""


@dataclass
class Listener:
    port: int
    # The address of each connection, once the block has ended.
    peers: list = field(default_factory=list)


@contextlib.contextmanager
def listening(node):
    with node.running("python3 -IS -c", PROGRAM) as process:
        listener = Listener(int(process.stdout.readline()))
        yield listener
        listener.peers = json.loads(process.communicate(timeout=20)[0])
