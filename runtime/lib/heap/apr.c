/* The pools of Apache's runtime library, which calls these functions through the dynamic linker even from within. */
#include "pools.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef int cleanup(void *data);

EXPORT void *apr_palloc(void *pool, size_t size);
EXPORT int apr_pool_create_ex(void **pool, void *parent, void *on_failure, void *allocator);
EXPORT int apr_pool_create_unmanaged_ex(void **pool, void *on_failure, void *allocator);
EXPORT void apr_pool_clear(void *pool);
EXPORT void apr_pool_destroy(void *pool);
void apr_pool_cleanup_register(void *pool, const void *data, cleanup *plain, cleanup *before_exec);

/* The first thing in each pool that was made or cleared while the layer was awake. */
struct mark {
    uintptr_t proof;
    struct ledger *ledger;
};

/* APR's functions, and how far into a pool its first buffer lies. */
static struct {
    __typeof__(&apr_palloc) palloc;
    __typeof__(&apr_pool_create_ex) create;
    __typeof__(&apr_pool_create_unmanaged_ex) create_unmanaged;
    __typeof__(&apr_pool_clear) clear;
    __typeof__(&apr_pool_destroy) destroy;
    __typeof__(&apr_pool_cleanup_register) add_cleanup;
    const char *start, *end;
    size_t mark_at;
} apr;

/* APR still reads a pool's buffers after its cleanups have run. */
static __thread struct ledger *closed;
static __thread unsigned ending;

/* By its name, since a plug-in may have loaded it where RTLD_NEXT does not look. Making a pool comes first. */
static void find_apr(void)
{
    struct dl_find_object found;
    if (apr.palloc)
        return;
    void *library = dlopen("libapr-1.so.0", RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        library = RTLD_NEXT;
    apr.create = dlsym(library, "apr_pool_create_ex");
    apr.create_unmanaged = dlsym(library, "apr_pool_create_unmanaged_ex");
    apr.clear = dlsym(library, "apr_pool_clear");
    apr.destroy = dlsym(library, "apr_pool_destroy");
    apr.add_cleanup = dlsym(library, "apr_pool_cleanup_register");
    apr.palloc = dlsym(library, "apr_palloc");
    if (_dl_find_object(apr.palloc, &found) == 0) {
        apr.start = found.dlfo_map_start;
        apr.end = found.dlfo_map_end;
    }
}

static int close_pool(void *data)
{
    struct mark *mark = data;
    mark->proof = 0;
    closed = close_ledger(&mark->ledger, closed);
    return 0;
}

static int do_nothing(void *data)
{
    (void)data;
    return 0;
}

/* The first cleanup to be registered is the last to run. */
static void mark_pool(void *pool)
{
    struct mark *mark = guarding() ? apr.palloc(pool, sizeof *mark) : NULL;
    size_t at = (uintptr_t)mark - (uintptr_t)pool;
    if (!mark || at > 256 || (apr.mark_at && at != apr.mark_at))
        return;
    apr.mark_at = at;
    *mark = (struct mark){0};
    apr.add_cleanup(pool, mark, close_pool, do_nothing);
    mark->proof = layer.secret ^ (uintptr_t)pool;
}

void *apr_palloc(void *pool, size_t size)
{
    struct mark *mark = (struct mark *)((char *)pool + apr.mark_at);
    if (!apr.mark_at || mark->proof != (layer.secret ^ (uintptr_t)pool))
        return apr.palloc(pool, size);
    return carve_guarded(pool, size, &mark->ledger, apr.palloc, CALL_SITE);
}

int apr_pool_create_ex(void **pool, void *parent, void *on_failure, void *allocator)
{
    find_apr();
    int status = apr.create(pool, parent, on_failure, allocator);
    if (status == 0)
        mark_pool(*pool);
    return status;
}

int apr_pool_create_unmanaged_ex(void **pool, void *on_failure, void *allocator)
{
    find_apr();
    int status = apr.create_unmanaged(pool, on_failure, allocator);
    if (status == 0)
        mark_pool(*pool);
    return status;
}

static void end_pool(void (*end)(void *), void *pool)
{
    ending++;
    end(pool);
    if (--ending == 0) {
        drop_ledgers(closed);
        closed = NULL;
    }
}

void apr_pool_clear(void *pool)
{
    end_pool(apr.clear, pool);
    mark_pool(pool);
}

void apr_pool_destroy(void *pool)
{
    end_pool(apr.destroy, pool);
}

/*
 * Debian's APR maps its pools' blocks itself. They get a gap after them like any other large buffer.
 * Other callers go straight to the kernel: one is a clone that is rewinding the dynamic linker's data.
 */
EXPORT void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    const char *caller = __builtin_return_address(0);
    bool is_block = caller >= apr.start && caller < apr.end && !address && protection == (PROT_READ | PROT_WRITE)
        && flags == (MAP_PRIVATE | MAP_ANONYMOUS) && size % PAGE == 0;
    void *block = is_block && guarding() ? allocate_single(size, PAGE, 0, context_at(CALL_SITE), false) : NULL;
    return block ? block : (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
}

EXPORT int munmap(void *address, size_t size)
{
    const char *caller = __builtin_return_address(0);
    if (caller < apr.start || caller >= apr.end || !in_arena(address))
        return (int)syscall(SYS_munmap, address, size);
    release(address);
    return 0;
}
