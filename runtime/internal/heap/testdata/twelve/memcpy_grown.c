/* Grows its buffer, but not enough. */
#define SIZE 1000
#include "../program.h"

KEPT char *culprit(void)
{
    return checked(realloc(xmalloc(10), SIZE));
}

KEPT void overflow(char *buffer)
{
    memcpy(buffer, input, length);
}
