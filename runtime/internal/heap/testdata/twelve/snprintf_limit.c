/* Gives the input's size as the limit, and not the buffer's. */
#define SIZE 64
#include "../program.h"

KEPT char *culprit(void)
{
    return xmalloc(SIZE);
}

KEPT void overflow(char *buffer)
{
    snprintf(buffer, length + 8, "name: %s", input);
}
