/* Echoes more than the buffer holds. */
#define SIZE 96
#include "../program.h"

KEPT char *culprit(void)
{
    return memset(xmalloc(SIZE), 0, SIZE);
}

KEPT void overflow(char *buffer)
{
    for (size_t i = 0; i < 8 * length; i++)
        output[i] = ((volatile char *)buffer)[i];
}
