#include "snapshot.h"

#include "secrets.h"
#include "startup.h"
#include "vault.h"

#include <dirent.h>
#include <dlfcn.h>
#include <honeyfarm.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Above this size, moving pages is quicker than comparing them. */
#define COPY_BACK_MAX (8 * HF_PAGE)
#define REGIONS_MAX 4096

/* The arguments and environment lie above this address, and the main thread's frames below. */
extern void *__libc_stack_end;

static struct hf_snapshot *current;

struct survey {
    size_t count, bytes_to_copy;
    struct hf_region regions[REGIONS_MAX];
};

static const void *object_at(uintptr_t address)
{
    struct dl_find_object found;
    return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map : NULL;
}

static enum hf_treatment treatment_of(const struct hf_mapping *mapping, const void *object)
{
    bool is_small = mapping->range.end - mapping->range.start <= COPY_BACK_MAX;
    if (mapping->backing == HF_STACK)
        return HF_COPY_BACK;
    if (mapping->backing == HF_KERNEL)
        return HF_KEEP;
    if (mapping->backing == HF_SHARED || (mapping->backing == HF_FILE && !object))
        return HF_BLANK;
    if (mapping->backing == HF_FILE && !(mapping->protection & PROT_WRITE))
        return HF_KEEP;
    if (!(mapping->protection & PROT_READ))
        return HF_BLANK;
    /* An object's anonymous tail may have merged with a mapping that goes away before a clone is made. */
    return is_small && object && object == object_at(mapping->range.end - HF_PAGE) ? HF_COPY_BACK : HF_MOVE_BACK;
}

static bool has_copy(const struct hf_region *region)
{
    return region->treatment == HF_COPY_BACK || region->treatment == HF_MOVE_BACK;
}

static bool add_region(struct survey *survey, struct hf_mapping mapping, uintptr_t start, uintptr_t end)
{
    if (start >= end)
        return true;
    if (survey->count == REGIONS_MAX)
        return false;
    mapping.range = (struct hf_range){start, end};
    struct hf_region *region = &survey->regions[survey->count++];
    *region = (struct hf_region){
        .range = mapping.range,
        .protection = mapping.protection,
        .is_heap = mapping.backing == HF_HEAP,
        .object = object_at(start),
    };
    region->treatment = treatment_of(&mapping, region->object);
    if (has_copy(region))
        survey->bytes_to_copy += end - start;
    return true;
}

/* Leaves out the stack's frames and the vault, which the kernel may list as one with a neighbour. */
static bool survey_mapping(const struct hf_mapping *mapping, void *survey)
{
    uintptr_t start = mapping->range.start, end = mapping->range.end;
    struct hf_range vault = HF_APPLIES("openssl-heap") ? hf_vault_range() : (struct hf_range){0, 0};
    if (mapping->backing == HF_STACK)
        start = (uintptr_t)__libc_stack_end & -HF_PAGE;
    return add_region(survey, *mapping, start, end < vault.start ? end : vault.start)
        && add_region(survey, *mapping, start > vault.end ? start : vault.end, end);
}

static int count_descriptors(void)
{
    int count = -1;
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return -1;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (atoi(entry->d_name) >= count)
            count = atoi(entry->d_name) + 1;
    closedir(folder);
    return count;
}

/* Pages of zeros are skipped, so that they take no memory. */
static void copy_region(const struct hf_region *region)
{
    const char *original = (const char *)region->range.start;
    size_t size = region->range.end - region->range.start;
    for (size_t at = 0; at < size; at += HF_PAGE)
        if (original[at] || memcmp(original + at, original + at + 1, HF_PAGE - 1) != 0)
            memcpy(region->copy + at, original + at, HF_PAGE);
    if (HF_APPLIES("values"))
        hf_secrets_replace(original, region->copy, size);
}

static void blank_in_copy(const struct hf_snapshot *snapshot, const void *original, size_t size)
{
    uintptr_t start = (uintptr_t)original;
    for (const struct hf_region *region = snapshot->regions; region < snapshot->regions + snapshot->count; region++)
        if (has_copy(region) && region->range.start <= start && start + size <= region->range.end)
            memset(region->copy + (start - region->range.start), 0, size);
}

static void blank_environment(const struct hf_snapshot *snapshot)
{
    for (char **variable = environ; variable && *variable; variable++) {
        const char *value = strchr(*variable, '=');
        if (value && strncmp(*variable, "PATH=", 5) != 0 && strncmp(*variable, "TZ=", 3) != 0)
            blank_in_copy(snapshot, value + 1, strlen(value + 1));
    }
}

/* Lays out the table, the carry area and the copies in one mapping, and lists that too. */
static struct hf_snapshot *reserve(const struct survey *survey)
{
    size_t table = (sizeof *current + (survey->count + 1) * sizeof(struct hf_region) + HF_PAGE - 1) & -HF_PAGE;
    size_t size = table + HF_CARRY_SIZE + survey->bytes_to_copy;
    struct hf_snapshot *snapshot =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (snapshot == MAP_FAILED)
        return NULL;
    /* A huge page would make each touch of the sparse carry area cost 2 MB. */
    madvise(snapshot, size, MADV_NOHUGEPAGE);
    snapshot->size = size;
    snapshot->carry = (char *)snapshot + table;

    struct hf_region own = {.range = {(uintptr_t)snapshot, (uintptr_t)snapshot + size}, .treatment = HF_KEEP};
    char *copy = (char *)snapshot->carry + HF_CARRY_SIZE;
    for (size_t i = 0; i < survey->count; i++) {
        struct hf_region region = survey->regions[i];
        if (snapshot->count == i && region.range.start > own.range.start)
            snapshot->regions[snapshot->count++] = own;
        if (has_copy(&region)) {
            region.copy = copy;
            copy += region.range.end - region.range.start;
        }
        snapshot->regions[snapshot->count++] = region;
    }
    return snapshot;
}

void hf_snapshot(void)
{
    if (current)
        munmap(current, current->size);
    current = NULL;
    if (!hf_starting || !hf_vault_is_sound() || !hf_secrets_load())
        return;

    int descriptors = count_descriptors();
    struct survey survey;
    survey.count = survey.bytes_to_copy = 0;
    if (descriptors < 0 || !hf_frees_are_wiped || !hf_maps_walk(survey_mapping, &survey)
        || !(current = reserve(&survey)))
        return;
    current->descriptors = descriptors;
    current->main_thread = __builtin_thread_pointer();

    for (size_t i = 0; i < current->count; i++)
        if (has_copy(&current->regions[i]))
            copy_region(&current->regions[i]);
    uintptr_t frames = (uintptr_t)__libc_stack_end % HF_PAGE;
    blank_in_copy(current, (char *)__libc_stack_end - frames, frames);
    if (HF_APPLIES("environment"))
        blank_environment(current);
}

const struct hf_snapshot *hf_snapshot_current(void)
{
    if (!current || hf_starting)
        return NULL;
    /* Were an object unloaded since, clients' data could lie where the rewind expects its code. */
    for (const struct hf_region *region = current->regions; region < current->regions + current->count; region++)
        if (region->object && region->object != object_at(region->range.start))
            return NULL;
    return current;
}
