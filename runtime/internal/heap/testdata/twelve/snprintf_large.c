/* Overflows a buffer of several pages. */
#define SIZE 20000
#include "../program.h"

KEPT char *culprit(void)
{
    return xmalloc(SIZE);
}

KEPT void overflow(char *buffer)
{
    snprintf(buffer, 6 * length, "%s%s%s%s%s", input, input, input, input, input);
}
