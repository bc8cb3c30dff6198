/* TLS 1.2 and 1.3, for a server, and for the clients that libcurl does not serve. A session does no I/O: it is given
 * the bytes that came, and collects those that are to go. One thread uses a session at a time. */
#ifndef LT_IO_TLS_H
#define LT_IO_TLS_H

#include "base/buffer.h"
#include "io/keys.h"
#include "io/tls_client.h"

/* One side's keys and rules (tls_context.c). It never changes, and its sessions may outlive it. */
struct lt_tls_context;

/* Reads a server's `tls`. NULL when that is absent or wrong; otherwise the caller holds it. */
struct lt_tls_context *lt_tls_context_read(struct lt_reader *reader, const struct lt_node *node);

enum lt_tls_medium {
    LT_TLS_FOR_CONNECTIONS,
    LT_TLS_FOR_DATAGRAMS, /* see io/dtls.h; it checks no host's name, so a client pins the certificate */
};

/* The caller holds each. NULL on failure. */
struct lt_tls_context *lt_tls_context_for_server(const struct lt_keyring *keyring, enum lt_tls_medium medium);
struct lt_tls_context *lt_tls_context_for_client(const struct lt_tls_client *client, enum lt_tls_medium medium,
                                                 struct lt_error *error);

/* Whether a server's context turns away a client without a certificate. Takes NULL. */
bool lt_tls_context_demands_certificate(const struct lt_tls_context *context);

/* Both take NULL. */
struct lt_tls_context *lt_tls_context_hold(struct lt_tls_context *context);
void lt_tls_context_let_go(void *context);

struct lt_tls_session;

enum lt_tls_result {
    LT_TLS_DONE,
    LT_TLS_NEEDS_INPUT,
    LT_TLS_ENDED, /* by the peer's close_notify */
    LT_TLS_FAILED,
};

enum {
    LT_TLS_RECORD_SIZE = 16 * 1024,
    LT_TLS_HANDSHAKE_BYTE = 0x16, /* the first that a client sends */
};

struct lt_tls_session *lt_tls_session_new(const struct lt_tls_context *context);

/* A client's, which accepts only a certificate for `host`: a name, or an address without brackets. */
struct lt_tls_session *lt_tls_session_for_host(const struct lt_tls_context *context, const char *host);

/* Takes NULL. */
void lt_tls_session_free(struct lt_tls_session *session);

/* These two drop from `input` what they use, which is all of it when they need more. A server's handshake works with
 * the private key for whoever asks, and so is not for a loop. */
enum lt_tls_result lt_tls_shake_hands(struct lt_tls_session *session, struct lt_text *input);
enum lt_tls_result lt_tls_read(struct lt_tls_session *session, struct lt_text *input,
                               char plain[static LT_TLS_RECORD_SIZE], size_t *size);

void lt_tls_write(struct lt_tls_session *session, struct lt_text plain);

/* Writes close_notify, unless it has been written, or the session has failed or never began. */
void lt_tls_end(struct lt_tls_session *session);

/* What is to be sent; the caller frees it. */
struct lt_buffer lt_tls_take_output(struct lt_tls_session *session);

/* Why it failed. */
const char *lt_tls_failure(const struct lt_tls_session *session);

/* Whether that was for the peer's certificate. */
bool lt_tls_has_rejected_peer(const struct lt_tls_session *session);

/* The client's verified certificate, which lasts as long as the session; or NULL. */
X509 *lt_tls_peer(const struct lt_tls_session *session);

/* Whether the client would still be let in: its certificate may have expired, and `context` may trust others. */
bool lt_tls_is_still_welcome(struct lt_tls_session *session, const struct lt_tls_context *context);

#endif
