"""A real PHP application for a web node."""

import contextlib
import secrets

APT = "DEBIAN_FRONTEND=noninteractive apt-get -qq -o Dpkg::Use-Pty=0"


def packages(node):
    return set(node.run("dpkg-query --show --showformat '${Package} ${db:Status-Status}\n'").splitlines())


@contextlib.contextmanager
def dokuwiki(node, password):
    """Debian's DokuWiki at /wiki/. Yields the secrets in its configuration."""
    answers = {
        "system/configure-webserver multiselect": "",
        "system/restart-webserver boolean": "false",
        "system/purgepages boolean": "true",
        "wiki/password password": password,
        "wiki/confirm password": password,
    }
    before = packages(node)
    try:
        node.run("debconf-set-selections", stdin="".join(f"dokuwiki dokuwiki/{q} {a}\n" for q, a in answers.items()))
        node.run(f"{APT} update && {APT} install --no-install-recommends dokuwiki", timeout=600)
        proxy_password = secrets.token_hex(8)
        # As on a site of its own, the wiki's cookies go with every request to the host.
        settings = f"\n$conf['cookiedir'] = '/';\n$conf['proxy']['pass'] = '{proxy_password}';\n"
        node.run("cat >>/etc/dokuwiki/local.php", stdin=settings)
        node.run("chown -RL www-app /var/lib/dokuwiki/data /var/lib/dokuwiki/acl /etc/dokuwiki")
        node.run("ln -s /usr/share/dokuwiki /var/www/html/wiki && systemctl reload 'php*-fpm.service'")
        password_hash = node.run("grep ^admin: /etc/dokuwiki/users.auth.php").split(":")[1]
        yield [proxy_password.encode(), password_hash.encode()]
    finally:
        added = [row.split()[0] for row in packages(node) - before]
        node.run(f"{APT} purge", *added, timeout=600)
        node.run("rm -rf /var/www/html/wiki /etc/dokuwiki /var/lib/dokuwiki && systemctl reload 'php*-fpm.service'")
