"""What a diversion costs the attacker's round trip, and the real worker."""

import contextlib
from statistics import median

from catalogue import probes_of, usual_probe
from client import fresh_source, with_headers
from clones import added_directives, unit_environment, unredacted_library
from experiments import padded
from farm import PATIENT
from figures import Figure, differences, interleave, ratios
from timing import HERE, compile_c, round_trips
from waiting import until

LOCAL_SAMPLES, NEW_SOURCES, REMOTE_SAMPLES = 40, 7, 5
CROWD = 1000
# Left to itself, Apache closes idle connections before it has that many.
ROOM_FOR_A_CROWD = {"apache": "KeepAliveTimeout 60\nAsyncRequestWorkerFactor 100"}
PAYLOADS_KB = [0, 36]
# Long enough for the pool to start a decoy, or the agents their next CRIU, between two samples.
REFILL_PAUSE, REMOTE_PAUSE = 0.1, 0.15


def measure_local(farm, server, rounds):
    node, twin = farm.groups[server][:2]
    probe = usual_probe(server)

    def diverted(on=node, crowd=0):
        on.await_pool()
        # The first sample starts the session.
        sources = [fresh_source()] * (1 + LOCAL_SAMPLES)
        return median(round_trips(farm, on, probe.request, probe.decoy, sources, crowd=crowd)[1:])

    def first_attacks():
        node.await_pool()
        sources = [fresh_source() for _ in range(NEW_SOURCES)]
        return median(round_trips(farm, node, probe.request, probe.decoy, sources, REFILL_PAUSE))

    def with_no_spare():
        node.end_spares()
        return round_trips(farm, node, probe.request, probe.decoy, [fresh_source()])[0]

    def disarmed():
        with node.disarmed():
            return median(round_trips(farm, node, probe.request, probe.stock, [fresh_source()] * LOCAL_SAMPLES))

    with contextlib.ExitStack() as undo:
        for each, changes in [(node, []), (twin, [unredacted_library(twin)])]:
            undo.enter_context(each.settings(**PATIENT))
            room = added_directives(each, ROOM_FOR_A_CROWD.get(server, ""))
            undo.enter_context(farm.restarted(each, room, *changes))
        floor = undo.enter_context(node.file(f"{undo.enter_context(node.folder())}/floor", compile_c("floor.c"), "755"))
        runs = {
            "floor": lambda: median(map(float, node.run(floor, 101).split())),
            "disarmed": disarmed,
            "diverted": diverted,
            "unredacted": lambda: diverted(twin),
            "control": disarmed,
            "first": first_attacks,
            "no spare": with_no_spare,
            "crowded": lambda: diverted(crowd=CROWD),
        }
        times = interleave(runs, rounds)

    def added(name):
        return differences(times[name], times["disarmed"])

    yield Figure("floor", "ms", times["floor"])
    yield Figure("round trip, disarmed", "ms", times["disarmed"])
    yield Figure("disarmed / disarmed (control)", "×", ratios(times["control"], times["disarmed"]))
    yield Figure("added by a diversion", "ms", added("diverted"))
    yield Figure("added / floor", "×", ratios(added("diverted"), times["floor"]), at_most=2)
    yield Figure("added / floor, a source's first attack", "×", ratios(added("first"), times["floor"]), at_most=5)
    yield Figure("added / floor, a worker's first attack", "×", ratios(added("no spare"), times["floor"]))
    yield Figure("with / without redaction", "×", ratios(times["diverted"], times["unredacted"]), at_most=1.25)
    yield Figure(f"round trip with {CROWD:,} other connections", "ms", times["crowded"], at_most=10)


@contextlib.contextmanager
def stopwatch(farm, node):
    """Run the server with stopwatch.c preloaded, and yield the file of its readings."""
    with node.folder() as folder:
        stalls = f"{folder}/stalls"
        library = compile_c("stopwatch.c", "-shared", "-fPIC", f'-DSTALLS="{stalls}"')
        changes = [
            node.file(f"{folder}/stopwatch.so", library),
            node.file(stalls, "", "666"),
            unit_environment(node, "LD_PRELOAD", f"{folder}/stopwatch.so"),
            # The heap guard's LD_PRELOAD would take the place of that one.
            node.file(
                f"/run/systemd/system/{node.program}.service.d/test-unguarded.conf", "[Service]\nEnvironmentFile=\n"
            ),
        ]
        with farm.restarted(node, *changes):
            yield stalls


def measure_stall(farm, server, rounds):
    node, probe = farm.groups[server][0], usual_probe(server)

    def stall(placement):
        with node.armed(probe.cve, placement=placement):
            round_trips(farm, node, probe.request, probe.decoy, [fresh_source()] * 2 * REMOTE_SAMPLES, REMOTE_PAUSE)
        return median(map(float, node.run(f"cat {stalls}; : >{stalls}").split()))

    with node.settings(**PATIENT), stopwatch(farm, node) as stalls:
        node.await_decoy_hosts()
        placements = {"local": "local", "remote": "remote", "control": "local"}
        times = interleave({name: lambda at=at: stall(at) for name, at in placements.items()}, rounds)
    yield Figure("stall, local", "ms", times["local"])
    yield Figure("stall, remote / local", "×", ratios(times["remote"], times["local"]), at_most=1)
    yield Figure("stall, local / local (control)", "×", ratios(times["control"], times["local"]))


@contextlib.contextmanager
def parked_worker(farm, node, probe):
    """Yield the id of a plain fork of the server's worker, in the state in which it meets an attack."""
    round_trips(farm, node, with_headers(probe.request, "User-Agent: park"), probe.stock, [fresh_source()])
    pid = int(until(lambda: node.call("pgrep -x parked").stdout, "the parked worker"))
    try:
        yield pid
    finally:
        node.call("kill -KILL", pid)


def measure_remote(farm, server, rounds):
    node, probe = farm.groups[server][0], usual_probe(server)
    programs = [each for each in probes_of(server) if each.executes][:1]

    # No check of nginx answers a request that has a body.
    sizes = [0] if server == "nginx" else PAYLOADS_KB

    def bare():
        return median(node.run_script(HERE / "bare_criu.py", {"pid": parked, "count": REMOTE_SAMPLES}))

    def diverted(probe, size=0):
        raw = padded(probe, size) if size else probe.request
        sources = [fresh_source()] * (1 + REMOTE_SAMPLES)
        return median(round_trips(farm, node, raw, probe.decoy, sources, REMOTE_PAUSE)[1:])

    def local():
        with node.armed(probe.cve):
            return median(round_trips(farm, node, probe.request, probe.decoy, [fresh_source()] * LOCAL_SAMPLES))

    with (
        node.settings(**PATIENT),
        node.armed(probe.cve, placement="remote"),
        stopwatch(farm, node),
        parked_worker(farm, node, probe) as parked,
    ):
        node.await_decoy_hosts()
        runs = {"bare": bare, "control": bare, "local": local}
        runs |= {size: lambda size=size: diverted(probe, size) for size in sizes}
        runs |= {each.cve + " running a program": lambda each=each: diverted(each) for each in programs}
        times = interleave(runs, rounds)

    bare_times, largest = times.pop("bare"), sizes[-1]
    yield Figure("bare CRIU dump and restore", "ms", bare_times)
    yield Figure("bare / bare (control)", "×", ratios(times.pop("control"), bare_times))
    yield Figure("bare / a local diversion's round trip", "×", ratios(bare_times, times.pop("local")), at_least=20)
    yield Figure("round trip, no payload", "ms", times[0])
    for name, samples in times.items():
        label = f"{name} KB" if name in PAYLOADS_KB else name
        yield Figure(
            f"round trip / bare, {label}", "×", ratios(samples, bare_times), at_most=1 if name in PAYLOADS_KB else 2
        )
    if largest:
        yield Figure(f"{largest} KB / no payload", "×", ratios(times[largest], times[0]), at_most=1.1)
