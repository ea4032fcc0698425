"""The heap guard with 5% sampling and 10 patches, against the same server without it."""

import struct
import tempfile
from pathlib import Path

from figures import Figure, ratios
from lab_tools import run
from sides import Copy, Load, Variant, compare, drive, running
from timing import compile_c

LIBRARY = "/usr/lib/x86_64-linux-gnu/honeyfarm/libhoneyfarm-heap.so"
PATCHES, PADDING, SAMPLES_PER_MILLION = 10, 32 * 1024, 50_000
LOAD = Load("/")
# Half of what the HeapTherapy paper measured. Its figure for throughput is for nginx.
THROUGHPUT, MEMORY = {"nginx": 0.962}, {"nginx": 1.04}
# Prints (id, samples) for each context of each process. The layout is struct context_record's.
PROFILE = """
import struct, sys
library, offset, *pids = sys.argv[1:]
for pid in pids:
    base = next(int(line.split("-")[0], 16) for line in open(f"/proc/{pid}/maps") if line.endswith(library + "\\n"))
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        memory.seek(base + int(offset))
        if table := struct.unpack("Q", memory.read(8))[0]:
            memory.seek(table + 16)
            while (record := struct.unpack("QI4x", memory.read(16)))[0]:
                print(*record)
"""


def guarded(node, folder, contexts):
    """A variant that follows a policy of its own. The layout is struct policy's."""
    head = struct.pack("6I", 1, 2, 1, SAMPLES_PER_MILLION, 256 * 1024, len(contexts))
    patches = b"".join(struct.pack("2Q", context, PADDING) for context in sorted(contexts))
    node.run(f"mkdir {folder} && cat >{folder}/policy", stdin=head + patches.ljust(1024 * 16, b"\0"))

    def check(node, unit):
        # A rare context need not come up in every run.
        assert set(contexts[:1]) <= profile(node, unit).keys() != set(), "the guard is not at work"

    return Variant(environment={"LD_PRELOAD": LIBRARY, "HONEYFARM_HEAP_FOLDER": folder}, check=check)


def processes(node, unit):
    return node.run(
        f"cd /sys/fs/cgroup; cat {{.,unified}}/system.slice/{unit}.service/cgroup.procs 2>/dev/null; :"
    ).split()


def profile(node, unit):
    """Return how often each context was sampled."""
    with tempfile.NamedTemporaryFile() as copy:
        Path(copy.name).write_bytes(node.run_bytes("cat", LIBRARY))
        symbols = [line.split() for line in run("nm", "--dynamic", "--defined-only", copy.name).stdout.splitlines()]
    offset = next(int(address, 16) for address, _, name in symbols if name == "hf_heap_records")
    samples = {}
    for line in node.run("python3 -IS -c", PROFILE, LIBRARY, offset, *processes(node, unit)).splitlines():
        context, number = map(int, line.split())
        samples[context] = samples.get(context, 0) + number
    return samples


def pick(samples):
    """As in the paper: the busiest context, and one at each tenth of the ranking."""
    ranking = sorted(samples, key=lambda context: (-samples[context], context))
    return [ranking[len(ranking) * tenth // PATCHES] for tenth in range(PATCHES)]


def resident_kilobytes(node, copy):
    files = " ".join(f"/proc/{pid}/smaps_rollup" for pid in processes(node, copy.unit))
    return sum(int(line.split()[1]) for line in node.run(f"grep -hs ^Rss: {files}").splitlines())


def measure(farm, server, rounds):
    node = farm.groups[server][0]
    with node.folder() as folder, tempfile.TemporaryDirectory() as local:
        client = Path(local, "slices")
        client.write_bytes(compile_c("slices.c", "-lssl"))
        client.chmod(0o755)

        def after_load(variants, look, slices):
            copies = [Copy(node, folder, number, variant) for number, variant in enumerate(variants)]
            with running(node, copies):
                drive(client, node, copies, LOAD, slices)
                return [look(copy) for copy in copies]

        (samples,) = after_load([guarded(node, f"{folder}/profile", [])], lambda copy: profile(node, copy.unit), 20)
        variants = {"unguarded": Variant(), "guarded": guarded(node, f"{folder}/patched", pick(samples))}
        yield from compare(node, variants, {"static": LOAD}, rounds, at_least=THROUGHPUT.get(server))
        sizes = [
            after_load(variants.values(), lambda copy: resident_kilobytes(node, copy), 10)
            for _ in range(min(rounds, 5))
        ]
        without, with_guard = zip(*sizes, strict=True)
        yield Figure(
            "resident memory, guarded / unguarded", "×", ratios(with_guard, without), at_most=MEMORY.get(server)
        )
