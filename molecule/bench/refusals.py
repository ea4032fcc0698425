"""How soon the plain patch answers when something has failed, with the default waits."""

from statistics import median

from catalogue import usual_probe
from client import fresh_source, request
from farm import PATIENT
from figures import Figure, interleave, ratios
from timing import round_trips

FAULTS = {"killed": "killed", "hung": "hung", "full": "out of decoys"}


def measure(farm, server, rounds):
    node, probe = farm.groups[server][0], usual_probe(server)

    def refusals():
        return round_trips(farm, node, probe.request, probe.stock, [fresh_source() for _ in range(rounds)], 0.1)

    def ordinary():
        return median(round_trips(farm, node, request("/"), {"status": 200}, [fresh_source()] * 40))

    def ordinary_while_hung():
        with node.agent_out("hung"):
            return ordinary()

    with node.settings(budget=PATIENT["budget"]):
        for how, words in FAULTS.items():
            with node.agent_out(how):
                yield Figure(f"agent {words}: slowest refusal", "ms", refusals(), at_most=100, worst=True)
        with node.armed(probe.cve, placement="remote"):
            for how, words in FAULTS.items():
                node.await_decoy_hosts()
                with farm.decoy_host.agent_out(how):
                    yield Figure(f"decoy host {words}: slowest refusal", "ms", refusals(), at_most=250, worst=True)
    times = interleave({"well": ordinary, "hung": ordinary_while_hung, "control": ordinary}, rounds)
    yield Figure("ordinary round trip, agent hung / well", "×", ratios(times["hung"], times["well"]))
    yield Figure("ordinary round trip, well / well (control)", "×", ratios(times["control"], times["well"]))
