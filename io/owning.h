/* Each hands one reference to an object of OpenSSL's over to an arena, and takes NULL. */
#ifndef LT_IO_OWNING_H
#define LT_IO_OWNING_H

#include <openssl/x509.h>

#include "base/arena.h"

void lt_arena_own_key(struct lt_arena *arena, EVP_PKEY *key);
void lt_arena_own_certificate(struct lt_arena *arena, X509 *certificate);
void lt_arena_own_certificates(struct lt_arena *arena, STACK_OF(X509) * certificates);
void lt_arena_own_trust(struct lt_arena *arena, X509_STORE *trust);

#endif
