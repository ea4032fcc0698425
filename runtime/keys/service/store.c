/* A key is read when it is first asked for. So a new one needs no reload, and a start takes no longer with thousands. */
#include "store.h"

#include "secret_memory.h"

#include <fcntl.h>
#include <openssl/pem.h>
#include <pthread.h>
#include <search.h>
#include <string.h>
#include <unistd.h>

enum { FILE_MAX = 16384 };

struct held {
    struct hk_claim claim;
    EVP_PKEY *key;
};

static void *entries;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int compare(const void *one, const void *other)
{
    const struct hk_claim *a = one, *b = other;
    return memcmp(a->id, b->id, sizeof a->id);
}

static void forget(void *entry)
{
    EVP_PKEY_free(((struct held *)entry)->key);
    OPENSSL_free(entry);
}

static struct held *parse(const char *text, int size)
{
    struct held *entry = OPENSSL_zalloc(sizeof *entry);
    BIO *bio = BIO_new_mem_buf(text, size);
    uint8_t *handle = NULL;
    long handle_size;
    if (entry && bio && PEM_bytes_read_bio(&handle, &handle_size, NULL, HK_HANDLE_LABEL, bio, NULL, NULL)
        && handle_size >= (long)sizeof entry->claim) {
        memcpy(&entry->claim, handle, sizeof entry->claim);
        entry->key = PEM_read_bio_PrivateKey(bio, NULL, NULL, "");
    }
    OPENSSL_free(handle);
    BIO_free(bio);
    if (entry && entry->key)
        return entry;
    OPENSSL_free(entry);
    return NULL;
}

/* Not through stdio, whose buffers are ordinary memory. */
static struct held *load(const struct hk_claim *claim)
{
    char name[2 * sizeof claim->id + sizeof ".pem"], text[FILE_MAX];
    for (size_t i = 0; i < sizeof claim->id; i++)
        snprintf(name + 2 * i, sizeof name - 2 * i, "%02x.pem", claim->id[i]);
    int fd = open(name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    ssize_t size = read(fd, text, sizeof text);
    close(fd);

    if (hk_secret_memory_used() > 0.75) {
        tdestroy(entries, forget);
        entries = NULL;
    }
    struct held *entry = size > 0 ? parse(text, (int)size) : NULL;
    if (entry && compare(entry, claim) == 0 && tsearch(entry, &entries, compare))
        return entry;
    fprintf(stderr, "%s is damaged: run site.yml\n", name);
    if (entry)
        forget(entry);
    return NULL;
}

EVP_PKEY *hk_store_find(const struct hk_claim *claim)
{
    pthread_mutex_lock(&lock);
    struct held **known = tfind(claim, &entries, compare), *entry = known ? *known : load(claim);
    bool granted = entry && CRYPTO_memcmp(&entry->claim, claim, sizeof *claim) == 0 && EVP_PKEY_up_ref(entry->key);
    EVP_PKEY *key = granted ? entry->key : NULL;
    pthread_mutex_unlock(&lock);
    return key;
}
