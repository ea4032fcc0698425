/*
 * One pass finds the signatures of which a head has one text, and only their own patterns then run.
 * Hyperscan does both. It is loaded with the first signature, which is after the snapshot: no clone
 * holds it, or anything that it has seen.
 */
#include "filter.h"

#include "paths.h"
#include "wire.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <hs/hs_runtime.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { LOOK_EVERY_MS = 20 };

#define HYPERSCAN_CALLS(X) \
    X(hs_deserialize_database) X(hs_free_database) X(hs_alloc_scratch) X(hs_scan) X(hs_open_stream) X(hs_scan_stream) \
    X(hs_close_stream)

static struct {
#define DECLARE(name) __typeof__(name) *name;
    HYPERSCAN_CALLS(DECLARE)
} hyperscan;

static struct {
    pthread_mutex_t lock;
    struct hf_filter *filter;
    struct stat file;
} shared = {.lock = PTHREAD_MUTEX_INITIALIZER};

static __thread struct {
    int64_t looked_at;
    struct hf_filter *filter;
    hs_scratch_t *scratch;
} own __attribute__((tls_model("initial-exec")));

static bool load_hyperscan(void)
{
    static void *library;
    if (!library)
        library = dlopen("libhs_runtime.so.5", RTLD_NOW);
#define FIND(name) &&(hyperscan.name || (hyperscan.name = dlsym(library, #name)))
    return library HYPERSCAN_CALLS(FIND);
}

static struct hf_filter *hold(struct hf_filter *filter)
{
    if (filter)
        filter->holders++;
    return filter;
}

static void free_database(hs_database_t *database)
{
    if (database)
        hyperscan.hs_free_database(database);
}

static void release(struct hf_filter *filter)
{
    if (!filter || --filter->holders)
        return;
    for (struct hf_entry *entry = filter->entries; entry < filter->entries + filter->count; entry++) {
        free_database(entry->head);
        free_database(entry->body);
    }
    free_database(filter->keys);
    close(filter->fd);
    free(filter);
}

static struct hf_filter *parse(const struct hf_message *message, int fd)
{
    struct hf_text table = hf_get(message, HF_SIGNATURES), keys = hf_get(message, HF_KEYS);
    size_t count = table.len / sizeof(struct hf_signature);
    if (hf_kind_of(message) != HF_SIEVE || count > HF_SIGNATURES_MAX)
        return NULL;
    struct hf_filter *filter = calloc(1, sizeof *filter + count * sizeof *filter->entries);
    if (!filter || (count && (!load_hyperscan() || hyperscan.hs_deserialize_database(keys.data, keys.len, &filter->keys)))) {
        free(filter);
        return NULL;
    }
    filter->holders = 1;
    filter->samples_a_second = hf_get_number(message, HF_SAMPLE_RATE);
    filter->replays = hf_get_number(message, HF_REPLAYS);
    filter->fd = fd;
    filter->databases = (off_t)((uintptr_t)hf_get(message, HF_DATABASES).data - (uintptr_t)message->bytes);
    for (; filter->count < count; filter->count++)
        memcpy(&filter->entries[filter->count].signature, table.data + filter->count * sizeof(struct hf_signature), sizeof(struct hf_signature));
    return filter;
}

/* A file that cannot be used blocks nothing. */
static struct hf_filter *load(void)
{
    struct stat file;
    struct hf_filter *filter = NULL;
    int fd = open(HF_FILTER_FILE, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    char *bytes = fstat(fd, &file) ? MAP_FAILED : mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes != MAP_FAILED) {
        filter = parse(&(struct hf_message){.bytes = bytes, .size = (size_t)file.st_size}, fd);
        munmap(bytes, (size_t)file.st_size);
    }
    if (!filter)
        close(fd);
    return filter;
}

static void look(void)
{
    struct stat file = {0};
    stat(HF_FILTER_FILE, &file);
    pthread_mutex_lock(&shared.lock);
    if (file.st_ino != shared.file.st_ino || memcmp(&file.st_mtim, &shared.file.st_mtim, sizeof file.st_mtim) != 0) {
        shared.file = file;
        release(shared.filter);
        shared.filter = load();
    }
    struct hf_filter *before = own.filter;
    own.filter = hold(shared.filter);
    pthread_mutex_unlock(&shared.lock);
    release(before);
}

struct hf_filter *hf_filter_current(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    int64_t milliseconds = now.tv_sec * 1000 + now.tv_nsec / 1000000;
    if (milliseconds - own.looked_at >= LOOK_EVERY_MS) {
        own.looked_at = milliseconds;
        look();
    }
    return own.filter;
}

static const hs_database_t *database_at(const struct hf_filter *filter, struct hf_extent extent, hs_database_t *_Atomic *kept)
{
    hs_database_t *database = NULL, *none = NULL;
    char *bytes = *kept ? NULL : malloc(extent.size);
    if (bytes && pread(filter->fd, bytes, extent.size, filter->databases + extent.start) == (ssize_t)extent.size
        && hyperscan.hs_deserialize_database(bytes, extent.size, &database) == HS_SUCCESS
        && !atomic_compare_exchange_strong(kept, &none, database))
        free_database(database);
    free(bytes);
    return *kept;
}

/* The ids that a scan has found. Each pattern reports only its first match. */
struct finds {
    size_t count;
    uint16_t ids[HF_SIGNATURES_MAX];
};

static int note(unsigned id, unsigned long long from, unsigned long long to, unsigned flags, void *data)
{
    struct finds *finds = data;
    (void)from, (void)to, (void)flags;
    if (finds->count < HF_SIGNATURES_MAX)
        finds->ids[finds->count++] = (uint16_t)id;
    return 0;
}

/* Hyperscan refuses scratch space that is too small for a database. That space only ever grows. */
static bool needs_retry(hs_error_t error, const hs_database_t *database)
{
    return error == HS_INVALID && hyperscan.hs_alloc_scratch(database, &own.scratch) == HS_SUCCESS;
}

static size_t find(const hs_database_t *database, struct hf_text text, struct finds *finds)
{
    finds->count = 0;
    if (database && needs_retry(hyperscan.hs_scan(database, text.data, (unsigned)text.len, 0, own.scratch, note, finds), database))
        hyperscan.hs_scan(database, text.data, (unsigned)text.len, 0, own.scratch, note, finds);
    return finds->count;
}

static const struct hf_signature *stronger(const struct hf_signature *found, const struct hf_signature *next)
{
    return found && found->blocks >= next->blocks ? found : next;
}

struct hf_body_scan {
    struct hf_filter *filter;
    size_t count;
    struct watch {
        const struct hf_entry *entry;
        hs_stream_t *stream;
    } watches[];
};

static void watch_body(struct hf_filter *filter, struct hf_entry *entry, size_t room, struct hf_body_scan **scan)
{
    const hs_database_t *database = database_at(filter, entry->signature.body, &entry->body);
    if (!*scan && (*scan = malloc(sizeof **scan + room * sizeof(struct watch))))
        **scan = (struct hf_body_scan){.filter = hold(filter)};
    hs_stream_t *stream;
    if (*scan && database && hyperscan.hs_open_stream(database, 0, &stream) == HS_SUCCESS)
        (*scan)->watches[(*scan)->count++] = (struct watch){entry, stream};
}

const struct hf_signature *hf_scan_head(struct hf_filter *filter, struct hf_text lines, struct hf_body_scan **body)
{
    const struct hf_signature *found = NULL;
    struct finds keys, terms;
    find(filter->keys, lines, &keys);
    for (size_t i = 0; i < keys.count && keys.ids[i] < filter->count; i++) {
        struct hf_entry *entry = &filter->entries[keys.ids[i]];
        const struct hf_signature *signature = &entry->signature;
        /* Signatures expire even while no agent runs. */
        if ((signature->body.size && !body) || signature->expires <= time(NULL))
            continue;
        if (signature->head_terms && find(database_at(filter, signature->head, &entry->head), lines, &terms) < signature->head_terms)
            continue;
        if (signature->body.size)
            watch_body(filter, entry, keys.count, body);
        else
            found = stronger(found, signature);
    }
    return found;
}

const struct hf_signature *hf_scan_body(struct hf_body_scan *scan, struct hf_text piece, bool last)
{
    const struct hf_signature *found = NULL;
    const char *data = piece.len ? piece.data : "";
    struct finds finds;
    for (struct watch *watch = scan->watches; watch < scan->watches + scan->count; watch++) {
        finds.count = 0;
        if (!watch->stream)
            continue;
        if (needs_retry(hyperscan.hs_scan_stream(watch->stream, data, (unsigned)piece.len, 0, own.scratch, note, &finds), watch->entry->body))
            hyperscan.hs_scan_stream(watch->stream, data, (unsigned)piece.len, 0, own.scratch, note, &finds);
        if (last && hyperscan.hs_close_stream(watch->stream, own.scratch, note, &finds) == HS_SUCCESS)
            watch->stream = NULL;
        if (finds.count)
            found = stronger(found, &watch->entry->signature);
    }
    return found;
}

void hf_scan_end(struct hf_body_scan *scan)
{
    for (struct watch *watch = scan->watches; watch < scan->watches + scan->count; watch++)
        if (watch->stream)
            hyperscan.hs_close_stream(watch->stream, NULL, NULL, NULL);
    release(scan->filter);
    free(scan);
}
