/*
 * One pass finds the signatures of which a head has one text, and only their own patterns then run.
 * Hyperscan does both. It is loaded with the first signature, which is after the snapshot: no clone
 * holds it, or anything that it has seen.
 */
#include "filter.h"

#include "paths.h"
#include "stamp.h"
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

enum { LOOK_EVERY_MS = 20, SHORT_BODY = 2048 };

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
    uint64_t stamp;
} shared = {.lock = PTHREAD_MUTEX_INITIALIZER};

static __thread struct {
    uint64_t stamp;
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
    free_database(filter->body_keys);
    close(filter->fd);
    free(filter);
}

/* FNV-1a, in either case. */
static size_t bit_of(struct hf_text name)
{
    uint32_t hash = 0x811c9dc5;
    for (size_t i = 0; i < name.len; i++)
        hash = (hash ^ ((uint8_t)name.data[i] | 0x20u)) * 0x01000193;
    return (hash >> 8) % (8 * sizeof ((struct hf_filter *)0)->fields);
}

bool hf_filter_may_name(const struct hf_filter *filter, struct hf_text name)
{
    size_t bit = filter->count ? bit_of(name) : 0;
    return filter->fields[bit / 64] >> bit % 64 & 1;
}

static void note_fields(struct hf_filter *filter, struct hf_text lines)
{
    for (const char *name = lines.data, *end; (end = memchr(name, '\n', lines.len - (size_t)(name - lines.data))); name = end + 1) {
        size_t bit = bit_of((struct hf_text){name, (size_t)(end - name)});
        filter->fields[bit / 64] |= (uint64_t)1 << bit % 64;
    }
}

static struct hf_filter *parse(const struct hf_message *message, int fd)
{
    struct hf_text table = hf_get(message, HF_SIGNATURES), keys = hf_get(message, HF_KEYS), body_keys = hf_get(message, HF_BODY_KEYS);
    size_t count = table.len / sizeof(struct hf_signature);
    if (hf_kind_of(message) != HF_SIEVE || count > HF_SIGNATURES_MAX)
        return NULL;
    struct hf_filter *filter = calloc(1, sizeof *filter + count * sizeof *filter->entries);
    if (!filter || (count && (!load_hyperscan() || hyperscan.hs_deserialize_database(keys.data, keys.len, &filter->keys)))) {
        free(filter);
        return NULL;
    }
    if (count && body_keys.len)
        hyperscan.hs_deserialize_database(body_keys.data, body_keys.len, &filter->body_keys);
    note_fields(filter, hf_get(message, HF_FIELDS));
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

static void take_up(uint64_t stamp)
{
    own.stamp = stamp;
    pthread_mutex_lock(&shared.lock);
    if (stamp != shared.stamp) {
        shared.stamp = stamp;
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
    static struct hf_stamped file = {.path = HF_FILTER_FILE, .every_ms = LOOK_EVERY_MS};
    uint64_t stamp = hf_stamp(&file);
    if (stamp != own.stamp)
        take_up(stamp);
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

/* Most bodies come in one short piece that has no signature's text. That is only kept, and no stream is opened. */
struct hf_body_scan {
    struct hf_filter *filter;
    bool streaming;
    size_t kept, count;
    char start[SHORT_BODY];
    struct watch {
        struct hf_entry *entry;
        hs_stream_t *stream;
    } watches[];
};

static void watch_body(struct hf_filter *filter, struct hf_entry *entry, size_t room, struct hf_body_scan **scan)
{
    if (!*scan && (*scan = malloc(sizeof **scan + room * sizeof(struct watch)))) {
        (*scan)->filter = hold(filter);
        (*scan)->streaming = false;
        (*scan)->kept = (*scan)->count = 0;
    }
    if (*scan)
        (*scan)->watches[(*scan)->count++] = (struct watch){entry, NULL};
}

const struct hf_signature *hf_scan_head(struct hf_filter *filter, struct hf_text lines, struct hf_body_scan **body)
{
    const struct hf_signature *found = NULL, *tried = NULL;
    struct finds keys, terms;
    time_t now = find(filter->keys, lines, &keys) ? time(NULL) : 0;
    for (size_t i = 0; i < keys.count && keys.ids[i] < filter->count; i++) {
        struct hf_entry *entry = &filter->entries[keys.ids[i]];
        const struct hf_signature *signature = &entry->signature;
        /* Signatures expire even while no agent runs. */
        if ((signature->body.size && !body) || signature->expires <= now)
            continue;
        /* Those that differ only in the body share one database for the head. */
        if (signature->head_terms && (!tried || tried->head.start != signature->head.start)) {
            find(database_at(filter, signature->head, &entry->head), lines, &terms);
            tried = signature;
        }
        if (signature->head_terms && terms.count < signature->head_terms)
            continue;
        if (signature->body.size)
            watch_body(filter, entry, keys.count, body);
        else
            found = stronger(found, signature);
    }
    return found;
}

static bool may_match(const struct hf_body_scan *scan, struct hf_text piece)
{
    struct finds keys;
    find(scan->filter->body_keys, piece, &keys);
    for (size_t i = 0; i < keys.count; i++)
        for (const struct watch *watch = scan->watches; watch < scan->watches + scan->count; watch++)
            if (watch->entry->signature.body_key == keys.ids[i])
                return true;
    return !scan->filter->body_keys;
}

static void feed(struct watch *watch, struct hf_text piece, struct finds *finds)
{
    if (piece.len && needs_retry(hyperscan.hs_scan_stream(watch->stream, piece.data, (unsigned)piece.len, 0, own.scratch, note, finds), watch->entry->body))
        hyperscan.hs_scan_stream(watch->stream, piece.data, (unsigned)piece.len, 0, own.scratch, note, finds);
}

const struct hf_signature *hf_scan_body(struct hf_body_scan *scan, struct hf_text piece, bool last)
{
    if (!scan->streaming && !piece.len)
        return NULL;
    if (!scan->streaming && !scan->kept && piece.len <= sizeof scan->start && !may_match(scan, piece)) {
        memcpy(scan->start, piece.data, scan->kept = piece.len);
        return NULL;
    }
    const struct hf_signature *found = NULL;
    struct finds finds;
    for (struct watch *watch = scan->watches; watch < scan->watches + scan->count; watch++) {
        struct hf_entry *entry = watch->entry;
        finds.count = 0;
        if (!scan->streaming && database_at(scan->filter, entry->signature.body, &entry->body)
            && hyperscan.hs_open_stream(entry->body, 0, &watch->stream) == HS_SUCCESS)
            feed(watch, (struct hf_text){scan->start, scan->kept}, &finds);
        if (!watch->stream)
            continue;
        feed(watch, piece, &finds);
        if (last && hyperscan.hs_close_stream(watch->stream, own.scratch, note, &finds) == HS_SUCCESS)
            watch->stream = NULL;
        if (finds.count)
            found = stronger(found, &entry->signature);
    }
    scan->streaming = true;
    return found;
}

void hf_scan_end(struct hf_body_scan *scan)
{
    for (struct watch *watch = scan->watches; watch < scan->watches + scan->count; watch++)
        if (watch->stream)
            hyperscan.hs_close_stream(watch->stream, NULL, NULL, NULL);
    release(scan->filter);
    explicit_bzero(scan->start, scan->kept);
    free(scan);
}
