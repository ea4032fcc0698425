"""Floods and slow attackers, under the default budgets. Users must not suffer, nor other attackers escape."""

import contextlib
import time
from statistics import median

import pytest
import traffic
from catalogue import SERVERS, usual_probe
from client import fresh_source
from crowds import attackers, play, users
from farm import USUAL
from node import AGENT
from waiting import count, until

SECONDS, FLOOD = count(4, 60), 1000
EVENT_LOG_MB, MOST_DECOYS, AGENT_MB = 4, 60, 200
pytestmark = pytest.mark.parametrize("server", count(["nginx"], SERVERS))


@pytest.fixture
def pool(farm, server):
    """The server's nodes, with bounds that a short flood reaches."""
    nodes = farm.groups[server]
    bounds = {"limits": {"event_log": f"{EVENT_LOG_MB}MiB"}, "decoy": {"max_decoys": MOST_DECOYS}}
    with contextlib.ExitStack() as undo:
        for node in nodes:
            # That ends earlier tests' sessions.
            node.restart(AGENT)
            undo.enter_context(node.settings(budget=USUAL["budget"], **bounds))
            undo.enter_context(node.armed(usual_probe(server).cve, timeout=5))
        for node in nodes:
            node.await_pool()
        yield nodes
        until(lambda: not total(nodes, lambda status: status["pool"]["in_use"]), "the sessions to end")
    for node in nodes:
        node.await_pool()
        node.await_decoy_hosts()


def total(nodes, pick):
    return sum(pick(node.honeyfarm("status")) for node in nodes)


def counted(nodes):
    return total(nodes, lambda status: status["diverted"] + sum(status["refused"].values()))


def await_counted(nodes, wanted):
    def check():
        assert counted(nodes) == wanted
        return True

    until(check, "every attack to be counted")


def test_flood_from_thousands_of_addresses(server, pool):
    probe, before, created = usual_probe(server), counted(pool), total(pool, lambda status: status["pool"]["created"])
    flood, *ordinary = play(
        SECONDS,
        attackers(server, probe.request, FLOOD, FLOOD, sources=4000),
        users(server, 10, 100),
        users(server, 4, 20, keep_alive=False),
    )
    started = total(pool, lambda status: status["pool"]["created"]) - created
    print(f"{flood.sent / SECONDS:.0f} attacks a second: {flood}; {started / SECONDS:.1f} decoys started a second")
    print(f"Users waited {median(ordinary[0].milliseconds):.0f} ms, and at most {max(ordinary[0].milliseconds):.0f}")

    assert [list(each.outcomes) for each in ordinary] == [["200"]] * 2, ordinary
    # On a machine this busy, a session may end before its clone has answered.
    assert flood.share(probe.decoy) > 0 and flood.share(probe.decoy) + flood.share(probe.stock) > 0.99, flood
    await_counted(pool, before + flood.sent)
    for node in pool:
        events = int(node.run("cat /var/log/honeyfarm/events* | wc --bytes"))
        print(
            f"{node}: the agent peaked at {node.megabytes(AGENT, 'VmHWM'):.0f} MB, and keeps {events} bytes of events"
        )
        assert events <= EVENT_LOG_MB << 20 and node.megabytes(AGENT, "VmHWM") < AGENT_MB
        assert node.honeyfarm("status")["pool"]["in_use"] <= MOST_DECOYS


def test_one_source_that_floods_leaves_the_decoys_to_others(server, pool):
    probe, before = usual_probe(server), counted(pool)
    flood, others, ordinary = play(
        SECONDS,
        attackers(server, probe.request, 200, FLOOD, sources=1),
        attackers(server, probe.request, 2, 5, sources=5 * SECONDS + 2),
        users(server, 10, 100),
    )
    print(f"{flood.sent / SECONDS:.0f} attacks a second: {flood}; the others: {others}")
    assert others.share(probe.decoy) >= 0.95 and flood.share(probe.stock) > 0 and list(ordinary.outcomes) == ["200"]
    await_counted(pool, before + flood.sent + others.sent)


def test_slow_attackers_lose_their_decoys_at_the_timeout(farm, server, pool, keep):
    probe, greedy, held = usual_probe(server), fresh_source(), []
    with farm.only(pool[0]), traffic.ordinary(farm, server):
        for source in [fresh_source() for _ in range(6)] + [greedy] * 40:
            connection = keep(farm.connect(server, source))
            if probe.is_decoys(connection.ask(probe.request)):
                connection.send(b"GET / HTTP/1.1\r\nX-Slow: ")
                held.append(connection)
        assert len(held) == 6 + 32
        assert probe.is_decoys(farm.ask(server, fresh_source(), probe.request))

        def drip():
            for connection in list(held):
                try:
                    connection.send(b"x")
                except OSError:
                    held.remove(connection)
            time.sleep(0.1)
            return not held

        until(drip, "every slow connection to be cut", timeout=15)
