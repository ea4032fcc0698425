"""Add the audit's calls to LLVM's text form of a C file, before any optimisation.

There, each use of a field is a getelementptr that bears the field's name. runtime/lib/audit has the callees.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

VALUE = r"%[\w.]+"
ADDRESS = re.compile(rf"  ({VALUE}) = getelementptr (?:inbounds )?(.+?), ptr ([%@][\w.]+)(.*)")
INDEX = re.compile(rf", i64 ({VALUE})")
LOAD = re.compile(rf"  ({VALUE}) = load (?:volatile )?(ptr|i\d+), ptr ({VALUE})")
STORE = re.compile(rf"  store (?:volatile )?(ptr|i\d+) (.+), ptr ({VALUE}), align")
COPY = re.compile(rf"  call void @llvm\.memcpy\S+\(ptr [^%@]*({VALUE}), ptr [^%@]*([%@][\w.]+), i64 (\S+),")
CALL = re.compile(rf"  ({VALUE}) = call [^@(]*ptr @(\w+)\((.*)\)")
VA_START = re.compile(rf"  call void @llvm\.va_start\S*\(ptr ({VALUE})\)")
VARIADIC_CALL = re.compile(rf"  (?:{VALUE} = )?call [^@]*\.\.\.\) [%@][\w.]+(\(.*)")
PLACE = re.compile(r", !dbg !\d+")
SIZES = {"ptr": 8, "i8": 1, "i16": 2, "i32": 4, "i64": 8}
DECLARATIONS = """
@hf_audit_zero = external constant i64
declare void @hf_audit_allocated(ptr, i64)
declare void @hf_audit_cross(ptr, i64)
declare void @hf_audit_looked_up(ptr, i64, i64)
declare void @hf_audit_own(ptr, ptr, ptr)
declare void @hf_audit_pass(i64, i64)
declare void @hf_audit_passing(i64)
declare void @hf_audit_va_started(ptr, i64)
"""


def arguments_in(text: str) -> list[list[str]]:
    """The words of each number and pointer in the first pair of brackets."""
    depth, outermost = 0, ""
    for part in re.split(r"([()])", text[text.index("(") :]):
        depth += (part == "(") - (part == ")")
        if depth == 0 and part == ")":
            break
        if depth == 1 and part not in "()":
            outermost += part
    return [words for words in map(str.split, outermost.split(", ")) if words and words[0] in SIZES]


def pass_labels(call: str, number: int) -> Iterator[str]:
    arguments = arguments_in(call)
    yield f"  call void @hf_audit_passing(i64 {len(arguments)})"
    for place, (kind, *_, value) in enumerate(arguments):
        if kind != "ptr" and value[0] == "%":
            wide = f"%audit.passed.{number}.{place}"
            yield f"  {wide} = {'bitcast' if kind == 'i64' else 'zext'} {kind} {value} to i64"
            yield f"  call void @hf_audit_pass(i64 {place}, i64 {wide})"


class Instrumenter:
    def __init__(self, annotations: dict[str, set[str]]) -> None:
        self.owners, self.secrets = annotations["owner"], annotations["secret"]
        self.allocators = {word.partition(":")[0]: word for word in annotations["allocator"]}
        self.used: set[str] = set()
        self.parameters = 0
        # Of the current function's values: where each pointer was loaded from, the addresses in secret fields,
        # the variable behind each owner field's address, and the indexes in each address.
        self.variables: dict[str, str] = {}
        self.in_secret: dict[str, str] = {}
        self.in_owner: dict[str, tuple[str, str]] = {}
        self.indexes: dict[str, list[str]] = {}

    def rewrite(self, module: str) -> str:
        lines: list[str] = []
        for line in module.split("\n"):
            if line.startswith("define "):
                self.variables, self.in_secret, self.in_owner, self.indexes = {}, {}, {}, {}
                self.parameters = len(arguments_in(line[line.index("@") :]))
            if "...) " in line and (variadic := VARIADIC_CALL.match(line)):
                lines += pass_labels(variadic[1], len(lines))
            if (load := LOAD.match(line)) and load[2] != "ptr" and load[2] in SIZES and self.indexes.get(load[3]):
                lines += self.look_up(line, *load.groups())
                continue
            lines.append(line)
            for call in self.calls_after(line):
                place = PLACE.search(line)
                lines.append(f"  call void @hf_audit_{call}{place[0] if place else ''}")
        return "\n".join(lines) + DECLARATIONS

    def look_up(self, line: str, name: str, kind: str, address: str) -> Iterator[str]:
        """Mix each index into the loaded number, through a zero that the optimiser cannot see."""
        new = f"%audit.{name[1:]}"
        yield line.replace(name, f"{new}.loaded", 1)
        yield f"  {new}.0 = load i64, ptr @hf_audit_zero"
        for step, index in enumerate(self.indexes[address], 1):
            yield f"  {new}.{step} = and i64 {new}.{step - 1}, {index}"
        yield f"  {new}.cut = {'bitcast' if kind == 'i64' else 'trunc'} i64 {new}.{step} to {kind}"
        yield f"  {name} = xor {kind} {new}.loaded, {new}.cut"

    def note_address(self, name: str, kind: str, base: str, rest: str) -> None:
        self.indexes[name] = self.indexes.get(base, []) + INDEX.findall(rest)
        if base in self.in_secret:
            self.in_secret[name] = self.in_secret[base]
        # Clang numbers the second and later values of one name.
        field = f"{kind.removeprefix('%struct.')}.{name[1:]}"
        for end in range(len(field.rstrip("0123456789")), len(field) + 1):
            if field[:end] in self.secrets:
                self.in_secret[name] = field[:end]
            if field[:end] in self.owners and base in self.variables:
                self.in_owner[name] = field[:end], self.variables[base]

    def cross(self, address: str, size: object) -> Iterator[str]:
        if address in self.in_secret:
            self.used.add(self.in_secret[address])
            yield f"cross(ptr {address}, i64 {size})"

    def calls_after(self, line: str) -> Iterator[str]:
        if found := LOAD.match(line):
            self.variables[found[1]] = found[3]
        elif found := ADDRESS.match(line):
            self.note_address(*found.groups())
        elif found := STORE.match(line):
            kind, value, address = found.groups()
            if address in self.in_owner:
                field, variable = self.in_owner[address]
                self.used.add(field)
                yield f"own(ptr {variable}, ptr {address}, ptr {value if kind == 'ptr' else 'null'})"
            yield from self.cross(address, 8 if kind == "ptr" else (int(kind[1:]) + 7) // 8)
        elif found := COPY.match(line):
            target, source, size = found.groups()
            yield from self.cross(target, size)
            for index in self.indexes.get(source, []):
                yield f"looked_up(ptr {target}, i64 {size}, i64 {index})"
        elif (found := CALL.match(line)) and found[2] in self.allocators:
            word = self.allocators[found[2]]
            arguments = found[3].split(", ")[int(word[-1]) - 1 :]
            if arguments and arguments[0].startswith("i64 "):
                self.used.add(word)
                yield f"allocated(ptr {found[1]}, i64 {arguments[0].split()[-1]})"
        elif found := VA_START.match(line):
            yield f"va_started(ptr {found[1]}, i64 {self.parameters})"
