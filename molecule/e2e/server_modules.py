"""Building a test's own module against a server's headers, and having a node load it."""

import tempfile
from pathlib import Path

from lab_tools import CHECKOUT, run


def build(node, name, *options):
    """Compile the node's server's source in the folder of this name."""
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "module.so")
        run(
            *("gcc", "-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", "-DHAVE_CONFIG_H", *options),
            *("-isystem", f"build/headers/{node.program}", "-o", module),
            CHECKOUT / f"molecule/e2e/{name}/{node.program}.c",
        )
        return module.read_bytes()


def loading(node, name, module):
    """The changes that make a node's server load a module."""
    path, lighttpd = f"/usr/lib/{node.program}/mod_{name}.so", "/etc/lighttpd/lighttpd.conf"
    if node.server == "lighttpd":
        line = node.file(lighttpd, node.run("cat", lighttpd) + f'server.modules += ("mod_{name}")\n', "600")
    elif node.server == "apache":
        line = node.file(f"/etc/apache2/mods-enabled/{name}.load", f"LoadModule {name}_module {path}\n")
    else:
        line = node.file(f"/etc/nginx/modules-enabled/{name}.conf", f"load_module {path};\n")
    return node.file(path, module), line
