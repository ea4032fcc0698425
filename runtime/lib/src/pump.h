/* Carrying one connection's bytes on the node, outside any decoy. */
#ifndef HF_PUMP_H
#define HF_PUMP_H

#include <honeyfarm.h>

/* The size of the buffer that a stream's read is given. */
#define HF_PUMP_CHUNK (20 * 1024)

/* The stream of a non-blocking socket. The descriptor must outlive it. */
struct hf_stream hf_socket_stream(int *fd);

/* Wait for poll events on a client's socket, but give up on one that stalls. */
bool hf_await_client(int fd, short events);

struct hf_pump {
    struct hf_stream client;
    int client_fd;
    /* The client's bytes that were read but have not reached inner yet. */
    struct hf_text backlog;
    int inner;
};

/*
 * Copy between the client and the socket inner, until inner is closed or the client fails.
 * Returns whether inner sent anything. The stream is not closed.
 */
bool hf_pump_run(struct hf_pump *pump);

#endif
