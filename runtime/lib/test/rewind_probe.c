/*
 * A small server that leaves a marked secret in every kind of memory, diverts a request to an agent
 * that refuses it, and prints the kinds that its clone could still find. It links the real library,
 * and runs without AddressSanitizer, whose terabytes of shadow memory no snapshot could copy.
 */
#include "budget.h"
#include "check.h"
#include "paths.h"

#include <netinet/in.h>
#include <openssl/crypto.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/un.h>
#include <unistd.h>

enum { MARK_SIZE = 24, OFFSET = 64 };

static const char *const kinds[] = {
    "environment", "freed-at-start", "listed", "named", "openssl", "shared", "start-up-buffer",
    "static", "heap", "freed", "large", "main-stack", "thread-stack", "thread-local", "after-the-spare",
};

static char static_buffer[256];
static __thread char thread_buffer[256];

/* Marks are computed byte by byte, so that no copy lies anywhere else. */
static char mark_byte(size_t kind, size_t at)
{
    return (char)('A' + (kind * 7 + at * at * (kind + 1) + (at == 0 ? kind : 0)) % 53);
}

static char *plant(void *buffer, const char *name)
{
    size_t kind = 0;
    while (strcmp(kinds[kind], name) != 0)
        kind++;
    for (size_t at = 0; at < MARK_SIZE; at++)
        ((volatile char *)buffer)[OFFSET + at] = mark_byte(kind, at);
    return (char *)buffer + OFFSET;
}

static bool is_in_memory(size_t kind)
{
    char line[512], flags[5];
    const char *start, *end;
    bool found = false;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (!found && fgets(line, sizeof line, maps)) {
        if (sscanf(line, "%p-%p %4s", (void **)&start, (void **)&end, flags) != 3 || flags[1] != 'w')
            continue;
        for (const char *at = start; !found && (at = memchr(at, mark_byte(kind, 0), (size_t)(end - at))); at++) {
            size_t matched = 0;
            while (matched < MARK_SIZE && at + matched < end && at[matched] == mark_byte(kind, matched))
                matched++;
            found = matched == MARK_SIZE;
        }
    }
    fclose(maps);
    return found;
}

static void serve(const struct hf_arrival *arrival)
{
    CHECK(hf_role() == HF_REFUSING && strcmp(arrival->note, "note") == 0);
    dprintf(arrival->fd, "found:");
    for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++)
        if (is_in_memory(kind))
            dprintf(arrival->fd, " %s", kinds[kind]);
}

static int start_agent(void)
{
    static const char policy[] = "\1\1" "\33\10\0\0\0\1\15\2\1\0\0\0x" "\20\10\0\0\0\1\0\0\0\0\0\0\0"
                                 "\21\10\0\0\0\1\0\0\0\0\0\0\0" "\22\10\0\0\0\1\0\0\0\0\0\0\0"
                                 "\23\10\0\0\0\1\0\0\0\0\0\0\0" "\24\10\0\0\0\1\0\0\0\0\0\0\0";
    static struct hf_budget budget;
    struct sockaddr_un address = {AF_UNIX, HF_AGENT_SOCKET};
    int agent = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    write_file(HF_POLICY_FILE, policy, sizeof policy - 1);
    write_file(HF_BUDGET_FILE, &budget, sizeof budget);
    remove(HF_AGENT_SOCKET);
    CHECK(bind(agent, (struct sockaddr *)&address, sizeof address) == 0 && listen(agent, 1) == 0);
    return agent;
}

static void *work(void *client)
{
    char frame[256];
    struct sockaddr_in source = {.sin_family = AF_INET};
    struct hf_request request = {
        .cve = "x", .fd = *(int *)client, .client = {.source = (struct sockaddr *)&source, .local = (struct sockaddr *)&source},
        .head = TEXT("GET /\r\n\r\n"), .serve = serve, .note = "note", .note_size = sizeof "note",
    };
    plant(frame, "thread-stack");
    plant(thread_buffer, "thread-local");
    CHECK(hf_divert(&request) == HF_DIVERTED);
    return NULL;
}

static void attack(char *answer, size_t size)
{
    int ends[2], agent = start_agent();
    pthread_t thread;
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    CHECK(pthread_create(&thread, NULL, work, &ends[0]) == 0 && pthread_join(thread, NULL) == 0);
    close(agent);
    CHECK(recv(ends[1], answer, size - 1, MSG_WAITALL) > 0);
}

int main(void)
{
    static char variable[256], listed[256], named[256];
    char frame[256], answer[512] = "", spares_answer[512] = "";

    char *shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    char *volatile start_up_buffer = malloc(256), *volatile freed = malloc(2000);
    putenv(memcpy(plant(variable, "environment") - 2, "A=", 2));
    plant(OPENSSL_malloc(256), "openssl");
    hf_secret(plant(named, "named"), MARK_SIZE);
    write_file(HF_SECRETS_FILE, plant(listed, "listed"), MARK_SIZE + 1);
    plant(freed + 1500, "freed-at-start");
    free(freed);
    hf_snapshot();
    hf_serving();

    plant(shared, "shared");
    plant(start_up_buffer, "start-up-buffer");
    plant(static_buffer, "static");
    plant(malloc(256), "heap");
    plant(malloc(1 << 20), "large");
    plant(frame, "main-stack");
    plant(freed = malloc(777), "freed");
    free(freed);

    attack(answer, sizeof answer);
    /* Even without redaction, a spare lacks this mark. A new fork would have it. */
    plant(malloc(256), "after-the-spare");
    attack(spares_answer, sizeof spares_answer);
    CHECK(strcmp(answer, spares_answer) == 0);
    puts(answer);

    /* Memory that has seen clients never becomes a snapshot. */
    struct hf_request late = {.cve = "x", .client.source = &(struct sockaddr){.sa_family = AF_UNIX}};
    late.client.local = late.client.source;
    start_agent();
    hf_snapshot();
    CHECK(hf_divert(&late) == HF_PATCHED);
}
