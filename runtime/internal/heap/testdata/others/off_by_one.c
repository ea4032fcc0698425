/* Forgets the final zero. */
#define SIZE 24
#include "../program.h"

KEPT char *culprit(void)
{
    return xmalloc(SIZE);
}

KEPT void overflow(char *buffer)
{
    snprintf(buffer, SIZE + 1, "%s", input);
}
