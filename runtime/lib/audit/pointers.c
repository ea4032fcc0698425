/*
 * SignaC's pointer rule, PC2S. A pointer to a client's structure carries that client's label, and
 * passes it to what is stored through it at annotated fields alone. The compiler inserts these calls.
 */
#include "shadow.h"

/* After a store to an owner field. variable holds the pointer to the structure, and text is the value if a pointer. */
void hf_audit_own(const void *variable, const void *field, const void *text)
{
    label owner = *labels_of(field);
    /* Structures are reused, so the last owner's label must go. */
    set_labels(variable, sizeof(void *), owner || !text ? owner : *labels_of(text));
}

/* After a store to a secret field. */
void __dfsw_hf_audit_cross(const void *field, size_t size, label of_pointer, label)
{
    add_labels(field, size, of_pointer);
}
