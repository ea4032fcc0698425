#include "witness.h"

#include "paths.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

static struct hf_witness *_Atomic first;
static __thread struct hf_witness *own __attribute__((tls_model("initial-exec")));

struct hf_witness *hf_witness_own(void)
{
    return own;
}

struct hf_witness *hf_witness_first(void)
{
    return first;
}

struct hf_witness *hf_witness_open(void)
{
    if (own)
        return own;
    struct hf_witness *witness = mmap(NULL, sizeof *witness, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (witness == MAP_FAILED)
        return NULL;
    madvise(witness, sizeof *witness, MADV_NOHUGEPAGE);
    madvise(witness, sizeof *witness, MADV_DONTDUMP);
    witness->next = first;
    while (!atomic_compare_exchange_weak(&first, &witness->next, witness))
        continue;
    return own = witness;
}

void hf_seen_put(struct hf_message *message, const struct hf_seen *seen)
{
    hf_put(message, HF_ADDRESS, &seen->source, sizeof seen->source);
    hf_put_number(message, HF_SOURCE_PORT, seen->source_port);
    hf_put_number(message, HF_DESTINATION_PORT, seen->port);
    hf_put_number(message, HF_TLS, seen->tls);
    hf_put(message, HF_HEAD, seen->bytes, seen->head_size);
    hf_put(message, HF_PENDING, seen->bytes + seen->head_size, seen->body_size);
}

bool hf_tell_learner(const struct hf_message *message, int wait_ms)
{
    static const struct sockaddr_un address = {AF_UNIX, HF_LEARNING_SOCKET};
    struct timeval wait = {.tv_usec = wait_ms * 1000};
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | (wait_ms ? 0 : SOCK_NONBLOCK), 0);
    if (fd < 0)
        return false;
    bool sent = (!wait_ms || setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &wait, sizeof wait) == 0)
        && sendto(fd, message->bytes, message->size, 0, (const struct sockaddr *)&address, sizeof address) > 0;
    close(fd);
    return sent;
}
