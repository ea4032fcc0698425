/* Takes a count of bytes for one of integers. */
#define SIZE 400
#include "../program.h"

KEPT char *culprit(void)
{
    return checked(calloc(SIZE / sizeof(int), sizeof(int)));
}

KEPT void overflow(char *buffer)
{
    for (size_t i = 0; i < length; i++)
        ((volatile int *)buffer)[i] = input[i];
}
