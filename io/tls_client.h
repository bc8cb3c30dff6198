/* Whom a client trusts, and who it says it is. This is PEM text, which is how libcurl takes it. */
#ifndef LT_IO_TLS_CLIENT_H
#define LT_IO_TLS_CLIENT_H

#include "base/error.h"
#include "base/text.h"

struct lt_key_files;
struct lt_node;
struct lt_reader;

/* All zero trusts the system's authorities, and shows no certificate. */
struct lt_tls_client {
    struct lt_text trust;
    struct lt_text certificates; /* ours, then its chain */
    struct lt_text key;
    bool is_pinned; /* `trust` is the server's own certificate, and holds for any host */
};

/* Reads a client's `tls`. Takes NULL. */
struct lt_tls_client lt_tls_client_read(struct lt_reader *reader, const struct lt_node *node);

bool lt_tls_client_load(struct lt_arena *arena, const struct lt_key_files *files, struct lt_tls_client *tls,
                        struct lt_error *error);

struct lt_tls_client lt_tls_client_copy(struct lt_arena *arena, const struct lt_tls_client *tls);

#endif
