/* Copies a string of any length. */
#define SIZE 32
#include "../program.h"

KEPT char *culprit(void)
{
    return xmalloc(SIZE);
}

KEPT void overflow(char *buffer)
{
    strcpy(buffer, input);
}
