/* Copies until the input ends. */
#define SIZE 50
#include "../program.h"

KEPT char *culprit(void)
{
    return xmalloc(SIZE);
}

KEPT void overflow(char *buffer)
{
    for (size_t i = 0; i < length; i++)
        ((volatile char *)buffer)[i] = input[i];
}
