/*
 * Each program defines culprit(), which allocates the buffer that overflows, and overflow(). Its bystanders come
 * from the same call of malloc, so only the calling context tells them apart. It prints "clean" if they are unharmed.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEPT static __attribute__((noipa))
#define BYSTANDERS 8

static char input[300 * 1024], output[sizeof input];
static size_t length;

KEPT char *culprit(void);
KEPT void overflow(char *buffer);

KEPT char *checked(void *buffer)
{
    if (!buffer)
        abort();
    return buffer;
}

KEPT char *xmalloc(size_t size)
{
    return checked(malloc(size));
}

KEPT char *bystander(void)
{
    return memset(xmalloc(SIZE), 'S', SIZE);
}

KEPT void *run(void *unused)
{
    char *before = bystander(), *buffer = culprit(), *after[BYSTANDERS];
    for (int i = 0; i < BYSTANDERS; i++)
        after[i] = bystander();
    overflow(buffer);
    int harmed = memmem(output, sizeof output, "SSSS", 4) != NULL;
    for (int i = 0; i < BYSTANDERS; i++)
        for (size_t at = 0; at < SIZE; at++)
            harmed |= after[i][at] != 'S';
    for (int i = 0; i < BYSTANDERS; i++)
        free(after[i]);
    free(buffer);
    free(before);
    puts(harmed ? "harmed" : "clean");
    return unused;
}

int main(void)
{
    length = fread(input, 1, sizeof input - 1, stdin);
#ifdef IN_A_THREAD
    pthread_t thread;
    return pthread_create(&thread, NULL, run, NULL) || pthread_join(thread, NULL);
#else
    return run(NULL) != NULL;
#endif
}
