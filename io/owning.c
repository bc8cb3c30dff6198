#include "io/owning.h"

static void free_key(void *key)
{
    EVP_PKEY_free(key);
}

void lt_arena_own_key(struct lt_arena *arena, EVP_PKEY *key)
{
    lt_arena_on_free(arena, free_key, key);
}

static void free_certificate(void *certificate)
{
    X509_free(certificate);
}

void lt_arena_own_certificate(struct lt_arena *arena, X509 *certificate)
{
    lt_arena_on_free(arena, free_certificate, certificate);
}

static void free_certificates(void *certificates)
{
    sk_X509_pop_free(certificates, X509_free);
}

void lt_arena_own_certificates(struct lt_arena *arena, STACK_OF(X509) * certificates)
{
    lt_arena_on_free(arena, free_certificates, certificates);
}

static void free_trust(void *trust)
{
    X509_STORE_free(trust);
}

void lt_arena_own_trust(struct lt_arena *arena, X509_STORE *trust)
{
    lt_arena_on_free(arena, free_trust, trust);
}
