"""`state.py begin FOLDER` writes a build's ABI list, and `state.py end FOLDER` checks that its annotations matched."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

from annotations import parse
from cc import clang

# Everything that a server calls in these goes to uninstrumented code.
LIBRARIES = {"libc.so.6", "libm.so.6", "libcrypt.so.1", "libssl.so.3", "libcrypto.so.3", "libpcre2-8.so.0"}


def functions_of(library: str) -> set[str]:
    path = clang(f"-print-file-name={library}").strip()
    if not Path(path).is_absolute():
        raise ValueError(f"the library {library} is not installed: add its package to taint_audit_packages")
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", "--just-symbols", path], text=True)
    return {symbol.partition("@")[0] for symbol in listing.split()}


def begin(state: Path, annotations: dict[str, set[str]]) -> None:
    kinds = {name: "discard" for library in LIBRARIES | annotations["library"] for name in functions_of(library)}
    for line in Path(clang("-print-resource-dir").strip(), "share/dfsan_abilist.txt").read_text().splitlines():
        name, _, kind = line.removeprefix("fun:").partition("=")
        if line.startswith("fun:") and kind != "uninstrumented":
            kinds[name] = kind
    # These are in the C library's static part.
    kinds |= dict.fromkeys(["atexit", "pthread_atfork"], "discard")
    for line in Path(__file__).with_name("abi.txt").read_text().splitlines():
        if words := line.partition("#")[0].split():
            kinds |= dict.fromkeys(words[1:], words[0])
    (state / "abi").write_text("".join(f"{name} {kind}\n" for name, kind in sorted(kinds.items())))
    (state / "used").touch()


def end(state: Path, annotations: dict[str, set[str]]) -> None:
    wanted = annotations["owner"] | annotations["secret"] | annotations["allocator"]
    if unused := wanted - set((state / "used").read_text().split()):
        raise ValueError(f"no code stores to or calls {', '.join(sorted(unused))}: correct or remove the annotation")


if __name__ == "__main__":
    try:
        folder = Path(sys.argv[2])
        {"begin": begin, "end": end}[sys.argv[1]](folder, parse((folder / "annotations").read_text().splitlines()))
    except ValueError as fault:
        sys.exit(str(fault))
