/* Two flows that DataFlowSanitizer loses, and that most encodings take. The compiler inserts these calls. */
#include "shadow.h"

#include <stdarg.h>

/* What a table gives for a secret index is as secret as the index: base64, hex, Huffman codes, S-boxes. */
const uint64_t hf_audit_zero = 0;

void __dfsw_hf_audit_looked_up(const void *copy, size_t size, uint64_t, label, label, label of_index)
{
    add_labels(copy, size, of_index);
}

enum { REGISTERS = 6, WORD = 8, PASSED_MAX = 64 };

/* The labels of the numbers and pointers in this thread's latest call with variable arguments. */
static __thread __attribute__((tls_model("initial-exec"))) struct {
    size_t count;
    label labels[PASSED_MAX];
} passed;

void hf_audit_passing(size_t count)
{
    passed = (__typeof__(passed)){.count = count < PASSED_MAX ? count : PASSED_MAX};
}

void __dfsw_hf_audit_pass(size_t place, uint64_t, label, label of_number)
{
    if (place < passed.count)
        passed.labels[place] = of_number;
}

/* named is how many of the arguments are not variable. */
void hf_audit_va_started(va_list list, size_t named)
{
    const char *on_stack = list->overflow_arg_area;
    set_labels(list, sizeof *list, 0);
    for (size_t place = named; place < passed.count; place++) {
        if (place < REGISTERS) {
            set_labels((char *)list->reg_save_area + place * WORD, WORD, passed.labels[place]);
        } else {
            set_labels(on_stack, WORD, passed.labels[place]);
            on_stack += WORD;
        }
    }
}
