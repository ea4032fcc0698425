/* Has its own handler of SIGSEGV, for a fault that is no overflow. */
#include <signal.h>
#include <unistd.h>

static void leave(int number)
{
    _exit(number);
}

#define SIZE 24
#include "../program.h"

KEPT char *culprit(void)
{
    return xmalloc(SIZE);
}

KEPT void overflow(char *buffer)
{
    signal(SIGSEGV, leave);
    strcpy(buffer, input);
    puts("absorbed");
    fflush(stdout);
    *(volatile char *)(length & 0xff) = 0;
}
