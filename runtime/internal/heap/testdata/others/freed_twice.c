/* Frees what its caller frees again. */
#define SIZE 24
#include "../program.h"

KEPT char *culprit(void)
{
    return xmalloc(SIZE);
}

KEPT void overflow(char *buffer)
{
    free(buffer);
}
