/* What a session knows of its context. */
#ifndef LT_IO_TLS_CONTEXT_H
#define LT_IO_TLS_CONTEXT_H

#include <openssl/ssl.h>
#include <stdatomic.h>

#include "io/tls.h"

/* A digest of whom a context lets in. */
struct lt_tls_terms {
    unsigned char bytes[SHA256_DIGEST_LENGTH];
};

struct lt_tls_context {
    atomic_int holders;
    SSL_CTX *library;
    X509_STORE *trust; /* held by `library`; NULL when clients are not asked for certificates */
    bool requires_certificate;
    bool is_pinned; /* of a client */
    struct lt_tls_terms terms;
};

/* Takes NULL. */
static inline bool lt_tls_has_expired(const X509 *certificate)
{
    return certificate && X509_cmp_current_time(X509_get0_notAfter(certificate)) <= 0;
}

#endif
