/* Gives libnats the TLS of our other clients, for which its options do not suffice: they add `trust` to the system's
 * authorities, show a certificate without its chain, and wait for a handshake for ever. */
#ifndef LT_BRIDGES_NATS_TLS_H
#define LT_BRIDGES_NATS_TLS_H

#include "bridges/nats/library.h"
#include "io/tls.h"

/* In place of natsConnection_Connect(). With `keys`, a client's context, it demands TLS; they may be NULL. */
natsStatus lt_nats_connect(natsConnection **connection, natsOptions *options, const struct lt_tls_context *keys);

#endif
