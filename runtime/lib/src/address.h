/* Socket addresses of either family. */
#ifndef HF_ADDRESS_H
#define HF_ADDRESS_H

#include <netinet/in.h>
#include <string.h>

/* IPv4 becomes ::ffff:a.b.c.d, and anything that is not IP becomes ::. */
static inline struct in6_addr hf_address_of(const struct sockaddr *socket)
{
    struct in6_addr address = {0};
    if (socket->sa_family == AF_INET6) {
        address = ((const struct sockaddr_in6 *)socket)->sin6_addr;
    } else if (socket->sa_family == AF_INET) {
        address.s6_addr16[5] = 0xffff;
        address.s6_addr32[3] = ((const struct sockaddr_in *)socket)->sin_addr.s_addr;
    }
    return address;
}

/* Both families keep the port in the same place. */
static inline uint16_t hf_port_of(const struct sockaddr *socket)
{
    return socket->sa_family == AF_UNIX ? 0 : ntohs(((const struct sockaddr_in *)socket)->sin_port);
}

#endif
