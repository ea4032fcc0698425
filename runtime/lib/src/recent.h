#ifndef HF_RECENT_H
#define HF_RECENT_H

#define HF_TOKEN_MARK_SIZE 6

/* The characters that open each of this farm's honeytokens, or NULL if none are watched for. */
const char *hf_token_mark(void);

#endif
