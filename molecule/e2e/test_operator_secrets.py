"""What `redaction_secrets` names is in no clone, and a honey value of the same shape is."""

import re
import secrets

from catalogue import SERVERS
from clones import added_directives, held_clone, read_memory, unit_environment
from farm import playbook

DIRECTIVES = {
    "nginx": "proxy_set_header {name} {value};",
    "apache": "SetEnv {name} {value}",
    "lighttpd": 'setenv.add-environment += ("{name}" => "{value}")',
}
SECRETS_FILE = "/etc/honeyfarm/secrets"
MARK = "next-comes-a-secret:"


def test_named_secrets_become_honey_values(farm, keep):
    nodes = [keep(farm.only(farm.groups[server][0])) for server in SERVERS]
    values = {kind: f"Pw-{secrets.token_hex(8)}" for kind in ["value", "file", "directive", "environment"]}
    needles = {kind: [value.encode()] for kind, value in values.items()}
    for node in nodes:
        directive = DIRECTIVES[node.server]
        # A clone's environment is blank anyway, so that value is in the configuration too.
        written = values | {"environment": MARK + values["environment"]}
        lines = [directive.format(name=f"SECRET_{kind}", value=value) for kind, value in written.items()]
        changes = [
            added_directives(node, "\n".join(lines)),
            unit_environment(node, "SECRET_environment", values["environment"]),
            node.file("/etc/test-password", values["file"] + "\n", "600"),
            node.file(SECRETS_FILE, "", "600"),
        ]
        keep(farm.restarted(node, *changes))
        # Nobody has said that these are secret, so the clone has them.
        with held_clone(farm, node) as clone:
            assert clone.search(needles).keys() == needles.keys()

    uses = {server: directive.split()[0] for server, directive in DIRECTIVES.items()}
    named = [
        {"value": values["value"]},
        {"file": "/etc/test-password"},
        {"directive": "{{ test_directives[group_names | intersect(test_directives) | first] }} SECRET_directive"},
        {"environment": "SECRET_environment"},
    ]
    result = playbook("honeypatch.yml", nodes, redaction_secrets=named, test_directives=uses)
    assert [kind for kind, value in values.items() if value in result.stdout + result.stderr] == []

    for node in nodes:
        with held_clone(farm, node) as clone:
            found = clone.search(needles | {"name": [MARK.encode()]})
            assert found.keys() == {"name"}
            honey = [read_memory(node, clone.pid, hit["address"] + len(MARK)) for hit in found["name"]]
        assert any(re.match(rb"[A-Z][a-z]-[0-9a-z]{16}", text) for text in honey), honey
