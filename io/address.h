/* The addresses of sockets, IPv4 and IPv6 alike. */
#ifndef LT_IO_ADDRESS_H
#define LT_IO_ADDRESS_H

#include <netinet/in.h>
#include <sys/socket.h>

#include "base/error.h"

/* Reads `HOST:PORT` or `[IPV6]:PORT`. Blocks to look a name up. */
bool lt_address_parse(const char *text, struct sockaddr_storage *address, struct lt_error *error);

socklen_t lt_address_size(const struct sockaddr_storage *address);
bool lt_address_is_multicast(const struct sockaddr_storage *address);
bool lt_address_is_loopback(const struct sockaddr_storage *address);

/* The host in digits. An IPv4 peer of an IPv6 socket is shown as IPv4. */
void lt_address_host(const struct sockaddr_storage *address, char host[static INET6_ADDRSTRLEN]);

/* `HOST:PORT`, as it stands in a URL. */
const char *lt_address_text(struct lt_arena *arena, const struct sockaddr_storage *address);

#endif
