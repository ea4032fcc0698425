/* Where labels come from: clients' sockets, after decryption and HPACK, and the operator's values. */
#include "shadow.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <nghttp2/nghttp2.h>
#include <openssl/ssl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* The operator's secrets, each after its length. The list is the audit's own: the redactor never sees it. */
static const char *const values = (const char *)VALUES_AT;
static size_t values_size;

/* Whose socket this thread last read, and whose frames it is decoding. */
static __thread label last_read, decoding;

/* Label what buffer holds of any value in whole. The buffer is a copy of size bytes of it, from offset on. */
static void label_values(const char *buffer, size_t size, const char *whole, size_t whole_size, size_t offset)
{
    uint32_t length;
    for (const char *value = values; value < values + values_size; value += length) {
        memcpy(&length, value, sizeof length);
        value += sizeof length;
        size_t at = offset > length ? offset - length : 0;
        size_t limit = offset + size + length < whole_size ? offset + size + length : whole_size;
        for (const char *hit; at < limit && (hit = memmem(whole + at, limit - at, value, length)); at++) {
            at = (size_t)(hit - whole);
            size_t start = at > offset ? at : offset, end = at + length < offset + size ? at + length : offset + size;
            if (start < end)
                set_labels(buffer + (start - offset), end - start, OPERATOR);
        }
    }
}

static void label_text(const char *text, size_t size)
{
    set_labels(text, size, 0);
    label_values(text, size, text, size, 0);
}

__attribute__((constructor)) static void label_environment(void)
{
    struct stat status;
    int fd = open(AUDIT_DIR "/values", O_RDONLY);
    /* Programs that a build makes and runs have no list. */
    if (fd < 0)
        return;
    if (fstat(fd, &status) || syscall(SYS_mmap, values, status.st_size, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0L) < 0)
        _exit(1);
    close(fd);
    values_size = (size_t)status.st_size;
    for (char **variable = environ; *variable; variable++)
        label_text(*variable, strlen(*variable));
}

/* A backend counts as a client: its answers are for one. */
static label peer_of(int fd)
{
    struct sockaddr_in peer;
    int error = errno;
    bool known = getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) == 0;
    label owner = known ? 0 : errno == ENOTCONN ? CLIENT : 0;
    errno = error;
    if (!known || peer.sin_family == AF_UNIX)
        return owner;
    return peer.sin_family == AF_INET && ntohl(peer.sin_addr.s_addr) == ATTACKER_ADDRESS ? ATTACKER : CLIENT;
}

/* A read may end in the middle of a value, so a file is searched around what was read, which ends at end. */
static void label_input(int fd, const char *buffer, size_t size, off_t end)
{
    struct stat status;
    label peer = peer_of(fd);
    if (peer) {
        set_labels(buffer, size, last_read = peer);
        return;
    }
    label_text(buffer, size);
    if (end < (off_t)size || fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_size < end)
        return;
    long file = syscall(SYS_mmap, NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0L);
    if (file != -1) {
        label_values(buffer, size, (const char *)file, (size_t)status.st_size, (size_t)end - size);
        syscall(SYS_munmap, file, status.st_size);
    }
}

static ssize_t label_parts(int fd, const struct iovec *part, ssize_t got, off_t end)
{
    for (ssize_t left = got; left > 0; part++) {
        size_t size = part->iov_len < (size_t)left ? part->iov_len : (size_t)left;
        left -= (ssize_t)size;
        label_input(fd, part->iov_base, size, end - left);
    }
    return got;
}

ssize_t readv(int fd, const struct iovec *parts, int count)
{
    ssize_t got = syscall(SYS_readv, fd, parts, count);
    return got > 0 ? label_parts(fd, parts, got, lseek(fd, 0, SEEK_CUR)) : got;
}

ssize_t read(int fd, void *buffer, size_t size)
{
    return readv(fd, &(struct iovec){buffer, size}, 1);
}

ssize_t pread(int fd, void *buffer, size_t size, off_t offset)
{
    ssize_t got = syscall(SYS_pread64, fd, buffer, size, offset);
    return label_parts(fd, &(struct iovec){buffer, size}, got, offset + got);
}

ssize_t pread64(int, void *, size_t, off64_t) __attribute__((alias("pread")));

ssize_t recv(int fd, void *buffer, size_t size, int flags)
{
    ssize_t got = syscall(SYS_recvfrom, fd, buffer, size, flags, NULL, NULL);
    return buffer ? label_parts(fd, &(struct iovec){buffer, size}, got, -1) : got;
}

char *fgets(char *line, int size, FILE *file)
{
    char *got = NEXT(fgets)(line, size, file);
    if (got)
        label_text(line, strlen(line) + 1);
    return got;
}

size_t fread(void *buffer, size_t size, size_t count, FILE *file)
{
    size_t got = NEXT(fread)(buffer, size, count, file);
    label_text(buffer, got * size);
    return got;
}

ssize_t getline(char **line, size_t *capacity, FILE *file)
{
    ssize_t got = getdelim(line, capacity, '\n', file);
    if (got > 0)
        label_text(*line, (size_t)got + 1);
    return got;
}

/* The descriptor carries the client's label to the owner field that it is stored in. */
int __dfsw_accept4(int listener, struct sockaddr *address, socklen_t *size, int flags, label, label, label, label,
                   label *result)
{
    socklen_t room = address ? *size : 0;
    int fd = accept4(listener, address, size, flags);
    *result = fd < 0 ? 0 : peer_of(fd);
    if (fd >= 0 && address) {
        set_labels(size, sizeof *size, 0);
        set_labels(address, *size < room ? *size : room, *result);
    }
    end_start_up();
    return fd;
}

int __dfsw_accept(int listener, struct sockaddr *address, socklen_t *size, label, label, label, label *result)
{
    return __dfsw_accept4(listener, address, size, 0, 0, 0, 0, 0, result);
}

/* Apache gives OpenSSL no descriptor, so a connection is known by the socket that it makes the server read. */
static label owner_of(const SSL *ssl)
{
    static const SSL *_Atomic attackers;
    if (last_read == ATTACKER)
        attackers = ssl;
    else if (last_read && attackers == ssl)
        attackers = NULL;
    return attackers == ssl ? ATTACKER : CLIENT;
}

int SSL_do_handshake(SSL *ssl)
{
    last_read = 0;
    int result = NEXT(SSL_do_handshake)(ssl);
    owner_of(ssl);
    return result;
}

int SSL_accept(SSL *ssl)
{
    last_read = 0;
    int result = NEXT(SSL_accept)(ssl);
    owner_of(ssl);
    return result;
}

int SSL_read(SSL *ssl, void *buffer, int size)
{
    last_read = 0;
    int got = NEXT(SSL_read)(ssl, buffer, size);
    set_labels(buffer, got > 0 ? (size_t)got : 0, owner_of(ssl));
    return got;
}

ssize_t nghttp2_session_mem_recv(nghttp2_session *session, const uint8_t *frames, size_t size)
{
    decoding = size && *labels_of(frames) == ATTACKER ? ATTACKER : CLIENT;
    return NEXT(nghttp2_session_mem_recv)(session, frames, size);
}

static nghttp2_on_header_callback servers_on_header;

/* Text inside a loaded object is HPACK's static table, which is nobody's. */
static void label_decoded(const uint8_t *text, size_t size)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)(uintptr_t)text, &found) != 0)
        set_labels(text, size, decoding);
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name, size_t name_size,
                     const uint8_t *value, size_t value_size, uint8_t flags, void *data)
{
    label_decoded(name, name_size);
    label_decoded(value, value_size);
    return servers_on_header(session, frame, name, name_size, value, value_size, flags, data);
}

void nghttp2_session_callbacks_set_on_header_callback(nghttp2_session_callbacks *callbacks,
                                                      nghttp2_on_header_callback callback)
{
    servers_on_header = callback;
    NEXT(nghttp2_session_callbacks_set_on_header_callback)(callbacks, on_header);
}
