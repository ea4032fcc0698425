#include "snapshot.h"
#include "startup.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Nothing is mapped above this unless a program asks for such an address. */
#define ADDRESS_SPACE_END (((uintptr_t)1 << 47) - HF_PAGE)

/* The addresses between region i and the one before it; i may be the count. */
static struct hf_range gap_before(const struct hf_snapshot *snapshot, size_t i)
{
    uintptr_t end = i < snapshot->count ? snapshot->regions[i].range.start : ADDRESS_SPACE_END;
    return (struct hf_range){
        .start = i ? snapshot->regions[i - 1].range.end : 0,
        .end = end < ADDRESS_SPACE_END ? end : ADDRESS_SPACE_END,
    };
}

void hf_snapshot_slim_forks(const struct hf_snapshot *snapshot, bool on)
{
    if (!HF_APPLIES("unmap") || !HF_APPLIES("move-back"))
        return;
    for (size_t i = 1; i < snapshot->count; i++) {
        struct hf_range gap = gap_before(snapshot, i);
        if (snapshot->regions[i - 1].is_heap)
            gap.start = snapshot->regions[i - 1].range.start;
        /* Small gaps hold too little to be worth two system calls. */
        if (gap.start + 16 * HF_PAGE < gap.end)
            madvise((void *)gap.start, gap.end - gap.start, on ? MADV_DONTFORK : MADV_DOFORK);
    }
}

static bool restore(const struct hf_region *region)
{
    char *live = (char *)region->range.start;
    size_t size = region->range.end - region->range.start;
    switch (region->treatment) {
    case HF_KEEP:
        return true;
    case HF_COPY_BACK:
        for (size_t at = 0; HF_APPLIES("copy-back") && at < size; at += HF_PAGE)
            if (memcmp(live + at, region->copy + at, HF_PAGE) != 0)
                memcpy(live + at, region->copy + at, HF_PAGE);
        return true;
    case HF_MOVE_BACK:
        if (!HF_APPLIES("move-back"))
            return true;
        return mremap(region->copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, live) == live
            && (region->protection == (PROT_READ | PROT_WRITE) || mprotect(live, size, region->protection) == 0);
    case HF_BLANK:
        if (!HF_APPLIES("blank-shared"))
            return true;
        return mmap(live, size, region->protection & ~PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0) == live;
    }
    return false;
}

/* memcpy and the ciphers leave what they last moved in the vector registers. */
static void clear_vector_registers(void)
{
    enum { MXCSR_AT = 24, MXCSR_DEFAULT = 0x1f80, X87_SSE_AVX_AND_AVX512 = 0xe7 };
    static const _Alignas(64) uint16_t initial[2048] = {[MXCSR_AT / 2] = MXCSR_DEFAULT};
    __asm__ volatile("xrstor64 %0"
                     :
                     : "m"(initial), "a"(X87_SSE_AVX_AND_AVX512), "d"(0)
                     : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",
                       "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
}

bool hf_rewind(const struct hf_snapshot *snapshot)
{
    if (!HF_REDACTS)
        return true;
    clear_vector_registers();
    for (size_t i = 0; i <= snapshot->count; i++) {
        struct hf_range gap = gap_before(snapshot, i);
        if (HF_APPLIES("unmap") && gap.start < gap.end && munmap((void *)gap.start, gap.end - gap.start))
            return false;
        if (i < snapshot->count && !restore(&snapshot->regions[i]))
            return false;
    }
    /* Comparing has loaded the worker's data again. */
    clear_vector_registers();
    /* The kernel's program break was not rewound: this makes the C library read it anew. */
    return brk(NULL) == 0;
}
