/*
 * When the layer wakes. In a honey-patched server that is after the snapshot, so a clone is rewound to a
 * process whose heap is the C library's alone, and everything that the layer held is unmapped.
 */
#include "next.h"

#pragma weak hf_role

EXPORT void hf_serving(void)
{
    NEXT(hf_serving)();
    if (hf_role() == HF_WORKER)
        wake();
}

__attribute__((constructor)) static void wake_other_programs(void)
{
    if (!hf_role)
        wake();
}
