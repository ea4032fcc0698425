/* Reads one HTTP/1 answer, in pieces of any size. It comes from a decoy, so nothing in it is trusted. */
#ifndef HF_ANSWER_H
#define HF_ANSWER_H

#include <honeyfarm.h>

#define HF_ANSWER_LINE_MAX 8192

/* Each returns false to stop. Interim answers and the headers that frame HTTP/1 are not reported. */
struct hf_answer_sink {
    bool (*status)(void *context, const char digits[3]);
    /* The name is a token in lower case, and the value holds no control character but tabs. */
    bool (*header)(void *context, struct hf_text name, struct hf_text value);
    bool (*head_end)(void *context);
    bool (*body)(void *context, struct hf_text bytes);
    void *context;
};

/* Starts as zeros. */
struct hf_answer {
    enum { HF_STATUS_LINE, HF_INTERIM_HEADERS, HF_HEADERS, HF_BODY, HF_CHUNK_SIZE, HF_CHUNK, HF_CHUNK_END, HF_TRAILERS } state;
    bool chunked;
    size_t chunk_left, line_size;
    char line[HF_ANSWER_LINE_MAX];
};

/* False if the answer is malformed or the sink has stopped. */
bool hf_answer_feed(struct hf_answer *answer, const struct hf_answer_sink *sink, struct hf_text bytes);

#endif
