"""The C compiler of audit builds: Clang with DataFlowSanitizer, and instrument.py between its two halves.

build.sh sets its environment:
  AUDIT_TOOLS        the folder with libhfaudit.so and dfsan.a
  AUDIT_STATE        a folder with this build's `annotations` and `abi`; annotations that matched are added to `used`
  AUDIT_OBJECTS      a cache of object files
  AUDIT_POINTERS     `annotated`, or `all` for labels that cross every pointer
"""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from annotations import parse
from instrument import Instrumenter

CLANG = "clang-19"
# Without built-ins, the optimiser makes up no call that the ABI list lacks.
CODE = ["-O1", "-fPIC", "-fno-builtin", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls", "-w"]
FRONT = ["-gline-tables-only", "-U_FORTIFY_SOURCE", "-fno-discard-value-names", "-Xclang", "-disable-llvm-passes"]
POINTER_FLOWS = ["pointer-labels-on-load", "pointer-labels-on-store", "offset-labels-on-gep"]


def clang(*arguments: str | Path, text: str = "") -> str:
    done = subprocess.run([CLANG, *arguments], input=text, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(done.returncode)
    return done.stdout


def abi_list(module: str, state: Path) -> str:
    """Only the functions that this file names, since Clang tries each line on each function."""
    named = set(re.findall(r"^(?:declare|define) [^@]*@(\w+)\(", module, re.MULTILINE))
    lines = []
    for name, _, kind in (line.partition(" ") for line in (state / "abi").read_text().splitlines()):
        if name in named:
            lines += [f"fun:{name}={kind}"] + [f"fun:{name}=uninstrumented"] * (kind != "force_zero_labels")
    return "\n".join(lines) + "\n"


def compile_file(source: str, options: list[str], scratch: Path) -> Path:
    state = Path(os.environ["AUDIT_STATE"])
    instrumenter = Instrumenter(parse((state / "annotations").read_text().splitlines()))
    module = instrumenter.rewrite(clang(*options, *CODE, *FRONT, "-S", "-emit-llvm", "-o", "-", source))
    with (state / "used").open("a") as used:
        used.writelines(f"{word}\n" for word in instrumenter.used)

    abi = abi_list(module, state)
    crosses = int(os.environ["AUDIT_POINTERS"] == "all")
    flags = [f"-dfsan-combine-{flow}={crosses}" for flow in POINTER_FLOWS] + ["-dfsan-track-select-control-flow=0"]
    cached = Path(os.environ["AUDIT_OBJECTS"], hashlib.sha256(repr((CODE, flags, abi, module)).encode()).hexdigest())
    if not cached.exists():
        (scratch / "abi").write_text(abi)
        passed = [word for flag in [*flags, f"-dfsan-abilist={scratch}/abi"] for word in ("-mllvm", flag)]
        # Clang writes the file under another name first.
        clang(
            *CODE,
            "-fsanitize=dataflow",
            "-fno-sanitize-ignorelist",
            *passed,
            "-c",
            "-o",
            cached,
            "-xir",
            "-",
            text=module,
        )
    cached.touch()
    return Path(shutil.copy(cached, scratch / f"{cached.name}.o"))


def link(arguments: list[str]) -> None:
    tools = os.environ["AUDIT_TOOLS"]
    first = []
    if "-r" not in arguments and "-shared" not in arguments:
        first = ["-rdynamic", "-Wl,--whole-archive", f"{tools}/dfsan.a", "-Wl,--no-whole-archive"]
        first += [f"-L{tools}", "-Wl,--no-as-needed", "-lhfaudit", "-lm"]
    clang("-w", *first, *arguments)


def main(arguments: list[str]) -> None:
    sources = [word for word in arguments if word.endswith(".c")]
    if {"-E", "-M", "-MM"} & set(arguments) or not {"-c", "-o"} & set(arguments):
        os.execvp(CLANG, [CLANG, *arguments])
    at = arguments.index("-o") if "-o" in arguments else len(arguments)
    options = [word for word in arguments[:at] + arguments[at + 2 :] if word != "-c" and word not in sources]
    options = [word for word in options if not word.endswith((".o", ".a", ".so"))]
    with tempfile.TemporaryDirectory() as scratch:
        objects = {source: str(compile_file(source, options, Path(scratch))) for source in sources}
        if "-c" not in arguments:
            link([objects.get(word, word) for word in arguments])
            return
        for source, made in objects.items():
            shutil.copy(made, arguments[at + 1] if "-o" in arguments else f"{Path(source).stem}.o")


if __name__ == "__main__":
    main(sys.argv[1:])
