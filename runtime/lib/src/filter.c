/*
 * Hyperscan finds the terms, and this file joins them into signatures. Hyperscan is loaded with the
 * first signature, which is after the snapshot: no clone holds it, or anything that it has seen.
 */
#include "filter.h"

#include "paths.h"
#include "wire.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <hs/hs_runtime.h>
#include <pthread.h>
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

static void release(struct hf_filter *filter)
{
    if (!filter || --filter->holders)
        return;
    if (filter->head)
        hyperscan.hs_free_database(filter->head);
    if (filter->body)
        hyperscan.hs_free_database(filter->body);
    free(filter);
}

static bool load_database(struct hf_text bytes, hs_database_t **database)
{
    return !bytes.len || (load_hyperscan() && hyperscan.hs_deserialize_database(bytes.data, bytes.len, database) == HS_SUCCESS);
}

static bool check_signatures(struct hf_filter *filter)
{
    for (const struct hf_signature *s = filter->signatures; s < filter->signatures + filter->count; s++) {
        if (s->count == 0 || s->count > HF_SIGNATURE_TERMS_MAX)
            return false;
        bool headless = true;
        for (uint32_t i = 0; i < s->count; i++) {
            if (s->terms[i] >= filter->terms)
                return false;
            headless &= s->terms[i] >= filter->head_terms;
        }
        filter->has_headless |= headless;
    }
    return true;
}

static struct hf_filter *parse(const struct hf_message *message)
{
    struct hf_text table = hf_get(message, HF_SIGNATURES);
    uint64_t terms = hf_get_number(message, HF_TERMS);
    struct hf_filter *filter = hf_kind_of(message) == HF_SIEVE && terms <= HF_TERMS_MAX ? malloc(sizeof *filter + table.len) : NULL;
    if (!filter)
        return NULL;
    *filter = (struct hf_filter){
        .holders = 1,
        .samples_a_second = hf_get_number(message, HF_SAMPLE_RATE),
        .replays = hf_get_number(message, HF_REPLAYS),
        .head_terms = (uint32_t)hf_get_number(message, HF_HEAD_TERMS),
        .terms = (uint32_t)terms,
        .count = table.len / sizeof *filter->signatures,
    };
    memcpy(filter->signatures, table.data, table.len);
    if (check_signatures(filter) && load_database(hf_get(message, HF_HEAD_DATABASE), &filter->head)
        && load_database(hf_get(message, HF_BODY_DATABASE), &filter->body))
        return filter;
    release(filter);
    return NULL;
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
    close(fd);
    if (bytes != MAP_FAILED) {
        filter = parse(&(struct hf_message){.bytes = bytes, .size = (size_t)file.st_size});
        munmap(bytes, (size_t)file.st_size);
    }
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

static size_t matched_size(const struct hf_filter *filter)
{
    return (filter->terms + 63) / 64 * sizeof(uint64_t);
}

void hf_scan_begin(struct hf_scan *scan, struct hf_filter *filter)
{
    scan->filter = filter;
    scan->stream = NULL;
    scan->due = false;
    memset(scan->matched, 0, matched_size(filter));
}

/* The lowest bit of an id marks the terms without which no signature is worth a look. */
static int note_term(unsigned id, unsigned long long from, unsigned long long to, unsigned flags, void *data)
{
    struct hf_scan *scan = data;
    unsigned term = id >> 1;
    (void)from, (void)to, (void)flags;
    if (term < scan->filter->terms) {
        scan->matched[term / 64] |= (uint64_t)1 << term % 64;
        scan->due |= id & 1;
    }
    return 0;
}

/* Hyperscan refuses scratch space that is too small for a database. That space only ever grows. */
static bool needs_retry(hs_error_t error, const hs_database_t *database)
{
    return error == HS_INVALID && hyperscan.hs_alloc_scratch(database, &own.scratch) == HS_SUCCESS;
}

void hf_scan_head(struct hf_scan *scan, struct hf_text lines)
{
    const hs_database_t *head = scan->filter->head;
    if (head && needs_retry(hyperscan.hs_scan(head, lines.data, (unsigned)lines.len, 0, own.scratch, note_term, scan), head))
        hyperscan.hs_scan(head, lines.data, (unsigned)lines.len, 0, own.scratch, note_term, scan);
}

/* Whether all of a signature's terms below this one have matched. */
static bool has_terms(const struct hf_scan *scan, const struct hf_signature *signature, uint32_t below)
{
    for (uint32_t i = 0; i < signature->count; i++) {
        uint32_t term = signature->terms[i];
        if (term < below && !(scan->matched[term / 64] >> term % 64 & 1))
            return false;
    }
    return true;
}

static bool body_matters(const struct hf_scan *scan)
{
    const struct hf_filter *filter = scan->filter;
    for (size_t i = 0; scan->due && i < filter->count; i++)
        if (has_terms(scan, &filter->signatures[i], filter->head_terms))
            return true;
    return filter->has_headless;
}

void hf_scan_keep(struct hf_scan *kept, const struct hf_scan *scan)
{
    hf_scan_begin(kept, hold(scan->filter));
    memcpy(kept->matched, scan->matched, matched_size(scan->filter));
    if (scan->filter->body && body_matters(scan))
        hyperscan.hs_open_stream(scan->filter->body, 0, &kept->stream);
}

void hf_scan_body(struct hf_scan *kept, struct hf_text piece, bool last)
{
    if (!kept->stream)
        return;
    const char *data = piece.len ? piece.data : "";
    if (needs_retry(hyperscan.hs_scan_stream(kept->stream, data, (unsigned)piece.len, 0, own.scratch, note_term, kept),
                    kept->filter->body))
        hyperscan.hs_scan_stream(kept->stream, data, (unsigned)piece.len, 0, own.scratch, note_term, kept);
    if (last && hyperscan.hs_close_stream(kept->stream, own.scratch, note_term, kept) == HS_SUCCESS)
        kept->stream = NULL;
}

void hf_scan_end(struct hf_scan *kept)
{
    if (kept->stream)
        hyperscan.hs_close_stream(kept->stream, NULL, NULL, NULL);
    release(kept->filter);
}

const struct hf_signature *hf_scan_result(struct hf_scan *scan)
{
    const struct hf_filter *filter = scan->filter;
    const struct hf_signature *found = NULL;
    for (size_t i = 0; scan->due && i < filter->count; i++) {
        const struct hf_signature *signature = &filter->signatures[i];
        /* Signatures expire even while no agent runs. */
        if (has_terms(scan, signature, filter->terms) && signature->expires > time(NULL) && (!found || signature->blocks > found->blocks))
            found = signature;
    }
    scan->due = false;
    return found;
}
