/* libpq takes no more of a TLS record than its buffer has room for. The rest waits in OpenSSL, where poll() does not
 * see it. It takes a record of over 8 KiB, as proxies send. */
#ifndef LT_STORE_POSTGRESQL_DECRYPTED_H
#define LT_STORE_POSTGRESQL_DECRYPTED_H

#include <libpq-fe.h>
#include <openssl/ssl.h>
#include <stdbool.h>

static inline bool lt_has_decrypted_input(PGconn *connection)
{
    const SSL *tls = PQsslStruct(connection, "OpenSSL");
    return tls && SSL_pending(tls) > 0;
}

#endif
