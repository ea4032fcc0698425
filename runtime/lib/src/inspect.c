/* A request on its way past the filter: it is remembered for supervision, matched, and now and then sampled. */
#include "address.h"
#include "fault.h"
#include "filter.h"
#include "report.h"
#include "witness.h"

#include <honeyfarm_filter.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define TEXT(literal) ((struct hf_text){literal, sizeof literal - 1})

struct hf_inspection {
    struct hf_body_scan *scan;
    bool sampled, reported, blocked;
    /* Only as much is allocated as the head and the start of the body need. */
    struct hf_seen *seen;
};

/* The head that this thread is being shown. */
static __thread struct {
    struct hf_filter *filter;
    struct hf_witness *witness;
    struct hf_seen *seen;
    size_t size;
} shown __attribute__((tls_model("initial-exec")));

bool hf_inspects(void)
{
    if (hf_role() != HF_WORKER || !(shown.filter = hf_filter_current()))
        return false;
    if (!shown.witness) {
        hf_fault_watch();
        shown.witness = hf_witness_own();
    }
    return shown.witness;
}

static size_t at_most(size_t size, size_t limit)
{
    return size < limit ? size : limit;
}

static void add_line(char *head, size_t *size, size_t room, struct hf_text name, struct hf_text value)
{
    if (*size + name.len + value.len + sizeof ": \n" > room)
        return;
    char *end = mempcpy(mempcpy(head + *size, name.data, name.len), ": ", 2);
    if (value.len)
        end = mempcpy(end, value.data, value.len);
    *end++ = '\n';
    *size = (size_t)(end - head);
}

void hf_inspect_header(struct hf_text name, struct hf_text value)
{
    add_line(shown.seen->bytes, &shown.seen->head_size, HF_SEEN_HEAD_MAX, name, value);
    if (name.len && (*name.data == ':' || hf_filter_may_name(shown.filter, name)))
        add_line(shown.witness->head, &shown.size, sizeof shown.witness->head, name, value);
}

void hf_inspect_begin(const struct hf_request *request)
{
    struct hf_text url = request->url;
    const char *mark = url.len ? memchr(url.data, '?', url.len) : NULL;
    shown.seen = hf_witness_next(shown.witness);
    shown.seen->bytes[0] = shown.witness->head[0] = '\n';
    shown.seen->head_size = shown.size = 1;
    shown.seen->body_size = 0;
    hf_inspect_header(TEXT(":method"), request->method);
    hf_inspect_header(TEXT(":path"), (struct hf_text){url.data, mark ? (size_t)(mark - url.data) : url.len});
    if (mark)
        hf_inspect_header(TEXT(":query"), (struct hf_text){mark + 1, (size_t)(url.data + url.len - mark - 1)});
}

static struct hf_seen *remember_head(const struct hf_request *request)
{
    struct hf_seen *seen = hf_witness_add(shown.witness);
    seen->source = hf_address_of(request->client.source);
    seen->source_port = hf_port_of(request->client.source);
    seen->port = hf_port_of(request->client.local);
    seen->tls = request->tls;
    seen->owner = NULL;
    return seen;
}

/* Each second has so many turns, which the process's first requests in it take. */
static bool take_sample_turn(uint64_t turns)
{
    static _Atomic time_t second;
    static _Atomic uint64_t taken;
    time_t now = time(NULL);
    if (second != now && atomic_exchange(&second, now) != now)
        taken = 0;
    return taken < turns && taken++ < turns;
}

static void report(struct hf_request *request, const struct hf_signature *signature)
{
    char bytes[12 * 1024];
    struct hf_message description = HF_MESSAGE_IN(bytes);
    request->cve = "";
    hf_describe(&description, HF_REFUSAL, request);
    hf_put(&description, HF_TOKEN, signature->id, sizeof signature->id);
    hf_refusals_add(hf_refusals_open(), &description, signature->blocks ? TEXT("signature-blocked") : TEXT("signature-matched"));
}

static size_t size_of(const struct hf_seen *seen)
{
    return offsetof(struct hf_seen, bytes) + seen->head_size + seen->body_size;
}

static struct hf_inspection *keep(struct hf_seen *seen, bool has_body)
{
    struct hf_inspection *inspection = malloc(sizeof *inspection);
    struct hf_seen *copy = inspection ? malloc(size_of(seen) + (has_body ? HF_SEEN_BODY_MAX : 0)) : NULL;
    if (!copy) {
        free(inspection);
        return NULL;
    }
    seen->owner = has_body ? inspection : NULL;
    *inspection = (struct hf_inspection){.seen = memcpy(copy, seen, size_of(seen))};
    return inspection;
}

enum hf_verdict hf_inspect_head(struct hf_request *request, bool has_body, struct hf_inspection **inspection)
{
    struct hf_body_scan *scan = NULL;
    *inspection = NULL;
    if (shown.filter->replays)
        return HF_REPLAY;
    const struct hf_signature *signature =
        hf_scan_head(shown.filter, (struct hf_text){shown.witness->head, shown.size}, has_body ? &scan : NULL);
    if (signature)
        report(request, signature);
    bool blocked = signature && signature->blocks;
    if (!blocked) {
        struct hf_seen *seen = remember_head(request);
        bool sampled = take_sample_turn(shown.filter->samples_a_second);
        if ((has_body || sampled) && (*inspection = keep(seen, has_body))) {
            (*inspection)->scan = scan;
            (*inspection)->sampled = sampled;
            (*inspection)->reported = signature;
        }
    }
    if (scan && !*inspection)
        hf_scan_end(scan);
    return blocked ? HF_BLOCK : HF_PASS;
}

/* A request whose body is being read is the latest again, however many have come since its head. */
static void remember_body(struct hf_inspection *inspection, struct hf_text piece)
{
    struct hf_witness *witness = hf_witness_own();
    struct hf_seen *seen = inspection->seen;
    size_t size = seen->owner ? at_most(piece.len, HF_SEEN_BODY_MAX - seen->body_size) : 0;
    if (size)
        memcpy(seen->bytes + seen->head_size + seen->body_size, piece.data, size);
    seen->body_size += size;
    if (!witness)
        return;
    bool is_latest = witness->count && hf_witness_latest(witness, 0)->owner == inspection;
    if (size || !is_latest)
        memcpy(is_latest ? hf_witness_latest(witness, 0) : hf_witness_add(witness), seen, size_of(seen));
}

enum hf_verdict hf_inspect_body(struct hf_inspection *inspection, struct hf_request *request, struct hf_text piece, bool last)
{
    if (inspection->blocked)
        return HF_BLOCK;
    remember_body(inspection, piece);
    const struct hf_signature *signature = inspection->scan ? hf_scan_body(inspection->scan, piece, last) : NULL;
    if (signature && (signature->blocks || !inspection->reported)) {
        report(request, signature);
        inspection->reported = true;
        inspection->blocked = signature->blocks;
    }
    return inspection->blocked ? HF_BLOCK : HF_PASS;
}

/* Only a request that was served to its end is ordinary: one that faults, is diverted or is refused is not. */
void hf_inspect_end(struct hf_inspection *inspection, int status)
{
    struct hf_witness *witness = inspection->sampled && status >= 200 && status < 400 ? hf_witness_open() : NULL;
    if (witness) {
        struct hf_message message = HF_MESSAGE_IN(witness->message);
        hf_begin(&message, HF_SAMPLE);
        hf_seen_put(&message, inspection->seen);
        hf_tell_learner(&message, 0);
    }
    if (inspection->scan)
        hf_scan_end(inspection->scan);
    explicit_bzero(inspection->seen, size_of(inspection->seen));
    free(inspection->seen);
    free(inspection);
}
