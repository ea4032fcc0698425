#ifndef HK_ANSWER_H
#define HK_ANSWER_H

#include "protocol.h"

#include <stddef.h>

/* Answers any bytes, and returns the answer's length. */
size_t hk_answer(const uint8_t *bytes, size_t size, uint8_t answer[static 1 + HK_SIGNATURE_MAX]);

#endif
