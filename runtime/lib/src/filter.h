/* The signatures in force, as the agent compiled them. */
#ifndef HF_FILTER_H
#define HF_FILTER_H

#include <honeyfarm.h>

#define HF_TERMS_MAX 16384
#define HF_SIGNATURE_TERMS_MAX 8

/* An entry of the filter file. A request matches if all of the terms do. */
struct hf_signature {
    char id[HF_ID_SIZE - 1];
    int64_t expires;
    uint32_t blocks, count;
    uint32_t terms[HF_SIGNATURE_TERMS_MAX];
};

struct hf_filter {
    _Atomic size_t holders;
    uint64_t samples_a_second;
    bool replays;
    /* Terms below head_terms are in the head, and the others in the body. */
    uint32_t head_terms, terms;
    bool has_headless;
    struct hs_database *head, *body;
    size_t count;
    struct hf_signature signatures[];
};

/* One request's progress. */
struct hf_scan {
    struct hf_filter *filter;
    struct hs_stream *stream;
    /* Whether a signature may have become complete. */
    bool due;
    uint64_t matched[HF_TERMS_MAX / 64];
};

/* The filter in force, or NULL. It lasts until this thread's next call. */
struct hf_filter *hf_filter_current(void);

void hf_scan_begin(struct hf_scan *scan, struct hf_filter *filter);

/* The text is whole lines, and opens and closes with a line end. */
void hf_scan_head(struct hf_scan *scan, struct hf_text lines);

/* Go on in another place, for the body. That scan holds its filter until hf_scan_end(). */
void hf_scan_keep(struct hf_scan *kept, const struct hf_scan *scan);
void hf_scan_body(struct hf_scan *kept, struct hf_text piece, bool last);
void hf_scan_end(struct hf_scan *kept);

/* A signature that has matched since the last call, one that blocks if there is such, or NULL. */
const struct hf_signature *hf_scan_result(struct hf_scan *scan);

#endif
