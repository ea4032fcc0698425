/* Overflows in a second thread. */
#define SIZE 200
#define IN_A_THREAD
#include "../program.h"

KEPT char *culprit(void)
{
    return xmalloc(SIZE);
}

KEPT void overflow(char *buffer)
{
    strcpy(buffer, input);
}
