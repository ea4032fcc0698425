/* Gives each piece the whole buffer's size as its limit, and not the room that is left. */
#define SIZE 256
#include "../program.h"

KEPT char *culprit(void)
{
    return checked(aligned_alloc(16, SIZE));
}

KEPT void overflow(char *buffer)
{
    for (size_t at = 0; at < length;)
        at += (size_t)snprintf(buffer + at, SIZE, "%.99s,", input);
}
