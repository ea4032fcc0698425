/* Echoes as many bytes as were claimed, as Heartbleed did. */
#define SIZE 16
#include "../program.h"

KEPT char *culprit(void)
{
    return memset(xmalloc(SIZE), 0, SIZE);
}

KEPT void overflow(char *buffer)
{
    memcpy(output, buffer, 10 * length);
}
