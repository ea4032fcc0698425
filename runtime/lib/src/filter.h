/* The signatures in force, as the agent compiled them. */
#ifndef HF_FILTER_H
#define HF_FILTER_H

#include <honeyfarm.h>

#define HF_SIGNATURES_MAX 2048

/* Where a database lies among the filter file's. A size of 0 says that there is none. */
struct hf_extent {
    uint32_t start, size;
};

/* An entry of the filter file. A request matches if its head has all of so many terms, and its body the one. */
struct hf_signature {
    char id[HF_ID_SIZE - 1];
    int64_t expires;
    uint32_t blocks;
    uint16_t head_terms, body_key;
    struct hf_extent head, body;
};

struct hf_filter {
    _Atomic size_t holders;
    uint64_t samples_a_second;
    bool replays;
    /* The file, and where its databases start. */
    int fd;
    off_t databases;
    /* These find one text of each signature's head, and of each body that a signature has. */
    struct hs_database *keys, *body_keys;
    /* A bit for the hash of each name that a signature has a term for. */
    uint64_t fields[256];
    size_t count;
    struct hf_entry {
        struct hf_signature signature;
        /* Each is read when a request first needs it. */
        struct hs_database *_Atomic head, *_Atomic body;
    } entries[];
};

/* The signatures that a request's head has left open, while its body is read. */
struct hf_body_scan;

/* The filter in force, or NULL. It lasts until this thread's next call. */
struct hf_filter *hf_filter_current(void);

/* False if no signature looks at a header of this name. Most of a head then needs no scan. */
bool hf_filter_may_name(const struct hf_filter *filter, struct hf_text name);

/*
 * Returns the signature that the head completes, one that blocks if there is such, or NULL. If the request has a
 * body, give a place for its scan, which is NULL where there is nothing to look for.
 */
const struct hf_signature *hf_scan_head(struct hf_filter *filter, struct hf_text lines, struct hf_body_scan **body);

/* Returns a signature that this piece completes, in the same way. It lasts as long as the scan. */
const struct hf_signature *hf_scan_body(struct hf_body_scan *scan, struct hf_text piece, bool last);
void hf_scan_end(struct hf_body_scan *scan);

#endif
