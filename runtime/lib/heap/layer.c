/* Waking up, and following the agent's policy. */
#include "layer.h"

#include "context.h"
#include "faults.h"
#include "pools.h"
#include "spans.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

struct layer layer = {.generation = UINT32_MAX, .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};

/* Stands in until the agent has made its file. Its generation is odd, so it is never taken up. */
static const struct policy awaited = {.generation = 1};
static char folder[sizeof(struct sockaddr_un) - 16] = DEFAULT_FOLDER;

void *reserve_table(size_t size)
{
    char *table = mmap(NULL, PAGE + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (table == MAP_FAILED || mprotect(table + PAGE, size, PROT_READ | PROT_WRITE))
        return NULL;
    madvise(table + PAGE, size, MADV_NOHUGEPAGE);
    return table + PAGE;
}

void path_of(const char *name, char *path, size_t size)
{
    if (strlen(folder) + strlen(name) + 2 > size)
        abort();
    strcpy(stpcpy(stpcpy(path, folder), "/"), name);
}

static int compare_patch(const void *context, const void *patch)
{
    uint64_t wanted = *(const uint64_t *)context, listed = ((const struct patch *)patch)->context;
    return (wanted > listed) - (wanted < listed);
}

const struct patch *patch_for(uint64_t context)
{
    const struct policy *policy = (const struct policy *)layer.policy;
    size_t count = layer.policy->count;
    return bsearch(&context, policy->patches, count < PATCHES_MAX ? count : PATCHES_MAX, sizeof(struct patch), compare_patch);
}

static void map_policy(void)
{
    char path[sizeof(struct sockaddr_un)];
    struct stat file;
    int cancelling;
    path_of("policy", path, sizeof path);
    /* No allocation may be a point at which a thread is cancelled. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && fstat(fd, &file) == 0 && (size_t)file.st_size >= sizeof(struct policy)) {
        void *mapped = mmap(NULL, sizeof(struct policy), PROT_READ, MAP_SHARED, fd, 0);
        if (mapped != MAP_FAILED)
            layer.policy = mapped;
    }
    if (fd >= 0)
        close(fd);
    pthread_setcancelstate(cancelling, NULL);
}

static void read_policy(void)
{
    const volatile struct policy *policy = layer.policy;
    uint32_t generation = policy->generation, samples = policy->samples_per_million;
    if (generation % 2)
        return;
    layer.samples_all = samples >= 1000000;
    layer.share = layer.samples_all ? UINT32_MAX : (uint32_t)(((uint64_t)samples << 32) / 1000000);
    layer.max_padding = policy->max_padding < PADDING_MAX ? policy->max_padding : PADDING_MAX;
    layer.enabled = policy->version == FORMAT_VERSION && policy->enabled;
    judge_contexts();
    /* If the agent wrote meanwhile, the next allocation comes here again. */
    layer.generation = generation;
}

COLD bool follow_policy(void)
{
    static time_t tried;
    bool missing = layer.policy == &awaited;
    if (missing ? tried == time(NULL) : layer.policy->generation % 2)
        return layer.enabled;
    int saved = errno;
    lock();
    if (layer.policy == &awaited) {
        tried = time(NULL);
        map_policy();
    }
    read_policy();
    unlock();
    errno = saved;
    return layer.enabled;
}

static void before_fork(void)
{
    pthread_mutex_lock(&layer.lock);
}

static void after_fork(void)
{
    pthread_mutex_unlock(&layer.lock);
}

static void in_child(void)
{
    layer.lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    reseed_sampling();
}

void wake(void)
{
    if (layer.policy || getrandom(&layer.secret, sizeof layer.secret, GRND_INSECURE) != sizeof layer.secret
        || !open_contexts() || !open_spans() || !open_ledgers() || !catch_faults())
        return;
    reseed_sampling();
    layer.policy = &awaited;
}

void hf_heap_be_strict(void)
{
    static const struct policy strict = {.version = FORMAT_VERSION, .enabled = true, .samples_per_million = 1000000};
    wake();
    if (!layer.policy)
        return;
    lock();
    layer.strict = true;
    layer.policy = &strict;
    read_policy();
    unlock();
}

/* Handlers that are registered first run last before a fork, so other handlers can still allocate. */
__attribute__((constructor(101))) static void prepare(void)
{
    const char *chosen = secure_getenv(FOLDER_VARIABLE);
    if (chosen && strlen(chosen) < sizeof folder)
        strcpy(folder, chosen);
    /* lighttpd would hand it to CGI programs, and in a decoy the loader's complaint would give the game away. */
    if (!strcmp(program_invocation_short_name, "lighttpd"))
        unsetenv("LD_PRELOAD");
    pthread_atfork(before_fork, after_fork, in_child);
}
