/* A UDP socket on a loop. It tells to which of our addresses each datagram came, and answers from that one. */
#ifndef LT_IO_DATAGRAM_H
#define LT_IO_DATAGRAM_H

#include "base/text.h"
#include "io/address.h"
#include "io/loop.h"

enum {
    LT_LARGEST_DATAGRAM = 65507
};

/* The two ends of a datagram. Unused bytes are zero. */
struct lt_ends {
    struct sockaddr_storage remote;
    struct in6_addr local; /* from which to answer, IPv4 as mapped; all zero for the system's choice */
    bool is_to_many;       /* it came by multicast or broadcast */
};

static inline bool lt_ends_have_same_remote(const struct lt_ends *left, const struct lt_ends *right)
{
    return memcmp(&left->remote, &right->remote, sizeof(struct sockaddr_in6)) == 0;
}

struct lt_multicast {
    const char *interface; /* NULL for the one that the routes choose */
    int ttl;               /* 0 for 1 */
};

/* Reads `interface=NAME&ttl=N` from the query of a URL, which may be NULL. */
bool lt_multicast_read(const char *query, struct lt_multicast *multicast, struct lt_error *error);

struct lt_datagrams;
struct lt_tls_context;

struct lt_datagram_reader {
    void *owner;
    void (*take)(void *owner, const struct lt_ends *ends, struct lt_text datagram);
    void (*pause)(void *owner);           /* after every few datagrams, and after the last; may be NULL */
    void (*fail)(void *owner, int cause); /* an errno, such as that nobody listens; may be NULL */
};

/* Binds, joins the group if `address` is one, and puts the port that it got into `address`. NULL on failure. */
struct lt_datagrams *lt_datagrams_listen(struct sockaddr_storage *address, const struct lt_multicast *multicast,
                                         struct lt_error *error);

/* A socket that sends to `address`, and hears only that one, unless it is a group. NULL on failure, with errno set. */
struct lt_datagrams *lt_datagrams_dial(const struct sockaddr_storage *address, const struct lt_multicast *multicast);

/* Before the start: all that it sends and takes goes through DTLS (io/dtls.h). `most_sessions` is 0 for one that was
 * dialled, which fails with EPROTO where the server is not the one that it trusts. */
void lt_datagrams_secure(struct lt_datagrams *datagrams, struct lt_tls_context *context, size_t most_sessions);

/* Call on that loop, and from then on the rest too. */
void lt_datagrams_start(struct lt_datagrams *datagrams, struct lt_loop *loop, struct lt_datagram_reader reader);

/* `ends` is NULL for the dialled address. A datagram for which the system has no room is lost, like any other. Returns
 * 0, or an errno. */
int lt_datagrams_send(struct lt_datagrams *datagrams, const struct lt_ends *ends, struct lt_text datagram);

/* The reader may call this, and hears no more. Takes NULL. */
void lt_datagrams_free(struct lt_datagrams *datagrams);

#endif
