#include "stamp.h"

#include <sys/stat.h>
#include <time.h>

uint64_t hf_stamp(struct hf_stamped *file)
{
    struct timespec now;
    struct stat status;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    int64_t milliseconds = now.tv_sec * 1000 + now.tv_nsec / 1000000;
    if (milliseconds - file->looked_at < file->every_ms)
        return file->stamp;
    uint64_t stamp = stat(file->path, &status) ? 0
        : status.st_ino * 0x9e3779b97f4a7c15 + (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
    /* In this order, so that no thread goes on with the old stamp while another is looking. */
    file->stamp = stamp;
    file->looked_at = milliseconds;
    return stamp;
}
