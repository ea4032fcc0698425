#!/bin/bash
# The audit's runtime, and DataFlowSanitizer's without its allocator: the clone must have the heap that it has in production.
stock=$(clang-19 -print-resource-dir)/lib/linux/libclang_rt.dfsan-x86_64.a
# To look for its options, it would keep a copy of the whole environment, secrets included.
getenv=_ZN11__sanitizer6GetEnvEPKc
nm --defined-only "$stock" 2>/dev/null | sed -n 's/.* ___interceptor_//p' >intercepted
objcopy --localize-symbols intercepted --weaken-symbol "$getenv" "$stock" "$PREFIX/dfsan.a"
ar d "$PREFIX/dfsan.a" dfsan_new_delete.cpp.o
echo "const char *$getenv(void) { return 0; }" | clang-19 -c -fPIC -o no_environment.o -xc -
ar r "$PREFIX/dfsan.a" no_environment.o

clang-19 -std=gnu2x -D_GNU_SOURCE -Wall -Wextra -Werror -O1 -gline-tables-only -fno-builtin -fno-omit-frame-pointer \
    -fno-optimize-sibling-calls -fPIC -shared -Wl,-z,now,-Bsymbolic -o "$PREFIX/libhfaudit.so" \
    "$SOURCES"/runtime/lib/audit/{allocations,flows,libc,mappings,pointers,sources}.c
