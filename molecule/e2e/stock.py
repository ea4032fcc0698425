"""Debian's own build of a node's server, in place of ours."""

import contextlib

from lab_tools import CHECKOUT


def unpack_stock(node, folder):
    """Return binds that put Debian's own program and modules in place."""
    debs = sorted((CHECKOUT / "build/stock" / node.program).glob("*.deb"))
    assert debs, 'Debian\'s own packages are not in build/stock: run "make packages"'
    for deb in debs:
        node.run("dpkg-deb --extract /dev/stdin", folder, stdin=deb.read_bytes())
    paths = [f"/usr/sbin/{node.program}", f"/usr/lib/{node.program}"]
    return [f"{folder}{path}:{path}" for path in paths if node.host.file(folder + path).exists]


@contextlib.contextmanager
def stock_server(node):
    """A change for Farm.restarted."""
    drop_in = f"/run/systemd/system/{node.program}.service.d/test-stock.conf"
    with node.folder() as folder:
        binds = " ".join(unpack_stock(node, folder))
        with node.file(drop_in, f"[Service]\nBindReadOnlyPaths={binds}\n"):
            yield
