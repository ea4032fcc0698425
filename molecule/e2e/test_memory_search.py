"""The search itself finds a string wherever a process can hide one."""

import secrets

import pytest
from clones import SEARCH, search
from lab_tools import run

# Takes four secrets of 16 bytes, and keeps each in just one place.
HIDER = r"""
#include <sys/mman.h>
#include <unistd.h>
int main(void)
{
    enum { MB = 1 << 20 };
    char *hidden = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *shared = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    char *large = mmap(0, 16 * MB, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char passing[16];
    if (read(0, hidden, 16) + read(0, shared, 16) + read(0, large + 4 * MB - 8, 16) + read(0, passing, 16) != 64)
        return 1;
    __asm__ volatile("movdqu %0, %%xmm15; movq $0, %0; movq $0, 8+%0" : "+o"(passing) : : "xmm15");
    mprotect(hidden, 4096, PROT_NONE);
    madvise(shared, 4096, MADV_DONTNEED);
    return write(1, "ready\n", 6) < 0 || read(0, passing, 1);
}
"""
PLACES = ["unreadable page", "shared page", "across chunks", "register"]


@pytest.fixture
def monitor(farm):
    return farm.groups["monitors"][0]


def test_search_finds_what_a_process_hides(monitor, keep, tmp_path):
    run("gcc", "-O1", "-static", "-x", "c", "-o", tmp_path / "hider", "-", stdin=HIDER)
    program = keep(monitor.file(f"{keep(monitor.folder())}/hider", (tmp_path / "hider").read_bytes(), "755"))
    planted = {place: secrets.token_hex(8) for place in PLACES}
    process = keep(monitor.running(program))
    print(*planted.values(), sep="", end="", file=process.stdin, flush=True)
    assert process.stdout.readline() == "ready\n"

    needles = {place: [value.encode()] for place, value in planted.items()} | {"absent": [secrets.token_bytes(16)]}
    found = search(monitor, needles, [monitor.host.process.get(comm="hider").pid])
    assert {place: len(hits) for place, hits in found.items()} == dict.fromkeys(PLACES, 1)
    assert found["register"][0]["place"] == "vector registers"


@pytest.mark.parametrize("target", ['"pids": [4194303]', '"paths": ["/no/such/folder"]'])
def test_search_of_nothing_is_a_failure(monitor, target):
    result = monitor.call("python3 -c", SEARCH.read_text(), stdin=f'{{"needles": {{"a": ["01"]}}, {target}}}')
    assert (result.returncode, result.stdout) == (1, b"")
    assert b"the search failed" in result.stderr
