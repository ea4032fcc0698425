#ifndef HK_CALL_H
#define HK_CALL_H

#include "protocol.h"

#include <stddef.h>

/* Returns NULL, or why there is no signature. *size is the room for it, and then its length. */
const char *hk_call(const struct hk_handle *handle, const struct hk_scheme *scheme, const void *message,
                    size_t message_size, void *signature, size_t *size);

#endif
