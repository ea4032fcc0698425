"""Behind a real caching proxy, whose pooled connections carry one user after another."""

import contextlib
import secrets
import socket

import pytest
from catalogue import usual_probe
from client import TIMEOUT, Connection, request
from farm import PORTS
from planting import Secrets
from waiting import until

PORT = 20080
# It caches whatever it is not told to leave alone, and sends all users down one connection if it can.
CONFIGURATION = """
daemon off;
master_process off;
pid {folder}/pid;
events {{}}
http {{
    access_log off;
    proxy_temp_path {folder}/temporary;
    proxy_cache_path {folder}/cache keys_zone=all:1m;
    upstream farm {{ server {farm}; keepalive 1; }}
    server {{
        listen {port};
        add_header X-Cache $upstream_cache_status always;
        location / {{
            proxy_pass http://farm;
            proxy_http_version 1.1;
            proxy_set_header Host localhost;
            proxy_set_header Connection "";
            proxy_set_header X-Forwarded-For {forwarded_for};
            proxy_cache all;
            proxy_cache_valid any 10m;
        }}
    }}
}}
"""
CACHE_ME = "User-Agent: () { :;}; echo Cache-Control: max-age=600; echo X-Accel-Expires: 600; echo; /usr/bin/id"


@contextlib.contextmanager
def caching_proxy(host, upstream, forwarded_for):
    with host.folder() as folder:
        text = CONFIGURATION.format(folder=folder, farm=upstream, port=PORT, forwarded_for=forwarded_for)
        host.run(f"cat >{folder}/conf", stdin=text)
        with host.running(f"nginx -e {folder}/errors -c {folder}/conf & cat; kill $!; wait"):
            until(lambda: host.host.socket(f"tcp://0.0.0.0:{PORT}").is_listening, "the proxy")
            yield


@pytest.mark.parametrize("server", ["lighttpd"])
@pytest.mark.parametrize("known_by", ["its header", "its address"])
def test_no_other_user_enters_a_decoy_and_no_decoys_answer_is_cached(farm, node, known_by, keep):
    proxy, upstream = farm.groups["nginx"][-1], f"{farm.balancer.address}:{PORTS[node.server][0]}"
    keep(caching_proxy(proxy, upstream, "$remote_addr" if known_by == "its header" else '""'))
    if known_by == "its address":
        keep(node.settings(shared_proxies=[proxy.address]))
    user, probe = Secrets("another user"), usual_probe(node.server)

    def ask(raw):
        with Connection(socket.create_connection((proxy.address, PORT), TIMEOUT)) as connection:
            return connection.ask(raw)

    def user_logs_in():
        """Return the port of the connection that the proxy then keeps."""
        assert "Welcome, alice" in ask(user.request("form")[0]).text
        (pooled,) = proxy.run("ss -Htn state established dst", upstream).splitlines()
        return int(pooled.split()[2].rpartition(":")[2])

    assert [ask(request("/")).headers["x-cache"] for _ in range(2)] == ["MISS", "HIT"]
    traversal = probe.request.split()[1].decode()
    for path, headers, shown in [(traversal, [], probe.decoy["contains"]), ("/cgi-bin/status", [CACHE_ME], "uid=33")]:
        target, ports = f"{path}?{secrets.token_hex(8)}", []
        for _ in range(2):
            ports.append(user_logs_in())
            answer = ask(request(target, *headers))
            assert shown in answer.text and answer.headers["x-cache"] == "MISS"
        user_logs_in()

        events = until(lambda url=target: len(found := node.events(url, "diverted")) == 2 and found, "the events")
        assert [event["source"]["port"] for event in events] == ports, "the attacks did not use the pooled connection"
        recorded = node.recorded(events[-1])
        assert target.encode() in recorded
        assert [name for name, forms in user.needles().items() if any(form in recorded for form in forms)] == []
