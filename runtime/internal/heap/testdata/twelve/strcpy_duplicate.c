/* Reuses the copy of a short string for a long one. */
#define SIZE 11
#include "../program.h"

KEPT char *culprit(void)
{
    return checked(strdup("0123456789"));
}

KEPT void overflow(char *buffer)
{
    strcpy(buffer, input);
}
