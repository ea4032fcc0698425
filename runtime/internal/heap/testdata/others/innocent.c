/* Stays within its buffer. */
#define SIZE 24
#include "../program.h"

KEPT char *culprit(void)
{
    return xmalloc(SIZE);
}

KEPT void overflow(char *buffer)
{
    snprintf(buffer, SIZE, "%s", input);
}
