/* DTLS 1.2 for the datagrams of one socket, with a session for each remote address. It does no I/O and has no timer: a
 * lost part of a handshake goes again when the client next tries to send. One thread uses it. */
#ifndef LT_IO_DTLS_H
#define LT_IO_DTLS_H

#include "io/datagram.h"
#include "io/tls.h"

struct lt_dtls;

struct lt_dtls_setup {
    struct lt_tls_context *context; /* one for datagrams, which it holds */
    size_t most_sessions;           /* of a server; 0 makes it a client, whose `ends` are not looked at */
    void *owner;
    void (*send)(void *owner, const struct lt_ends *ends, struct lt_text datagram);
    void (*take)(void *owner, const struct lt_ends *ends, struct lt_text plain);
};

struct lt_dtls *lt_dtls_new(const struct lt_dtls_setup *setup);

/* Takes NULL. */
void lt_dtls_free(struct lt_dtls *dtls);

/* A server keeps nothing for an address until that has sent back a cookie, and forgets a session that has been silent
 * for ten seconds. False when a client's handshake has failed for good. */
bool lt_dtls_hear(struct lt_dtls *dtls, const struct lt_ends *ends, struct lt_text datagram, int64_t now);

/* Without a session the datagram is lost, but a client sends its last one once it has one. */
void lt_dtls_send(struct lt_dtls *dtls, const struct lt_ends *ends, struct lt_text plain);

#endif
