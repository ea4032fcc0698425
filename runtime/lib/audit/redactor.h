/* Read before each source file of the library, in its audit build alone. */
#ifndef HF_AUDIT_REDACTOR_H
#define HF_AUDIT_REDACTOR_H

#include <stdbool.h>

/* False if the runner has switched this wiping rule off. */
bool hf_audit_applies(const char *rule);
#define HF_KEEPS_SPARES 0
#define HF_APPLIES(rule) hf_audit_applies(rule)

#endif
