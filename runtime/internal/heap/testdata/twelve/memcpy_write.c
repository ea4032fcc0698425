/* Trusts the length of the input. */
#define SIZE 128
#include "../program.h"

KEPT char *culprit(void)
{
    return xmalloc(SIZE);
}

KEPT void overflow(char *buffer)
{
    memcpy(buffer, input, length);
}
