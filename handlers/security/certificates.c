#include "handlers/security/certificates.h"

#include <openssl/x509v3.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/table.h"
#include "handlers/security/primitives.h"
#include "io/owning.h"

enum {
    PLACES = 256,
    LARGEST_CERTIFICATE = 32 * 1024,
    SECOND = 1000,
};

/* Each holds references, so that no address in it can come to mean something else. A newcomer takes the place. */
static struct parsed {
    struct lt_buffer der;
    X509 *certificate;
} parsed[PLACES];

static struct verdict {
    X509 *certificate;
    X509_STORE *trust;
    int64_t second;
} verdicts[PLACES];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static X509 *parse_anew(struct parsed *place, struct lt_text der)
{
    const unsigned char *at = (const unsigned char *)der.data;
    X509 *certificate = d2i_X509(NULL, &at, (long)der.size);
    if (!certificate)
        return NULL;
    X509_check_purpose(certificate, -1, 0); /* fills OpenSSL's own cache before other threads see it */
    X509_up_ref(certificate);
    pthread_mutex_lock(&lock);
    X509_free(place->certificate);
    place->certificate = certificate;
    place->der.size = 0;
    lt_buffer_add_text(&place->der, der);
    pthread_mutex_unlock(&lock);
    return certificate;
}

X509 *lt_certificate_parse(struct lt_arena *arena, struct lt_text der)
{
    if (!der.size || der.size > LARGEST_CERTIFICATE)
        return NULL;
    struct parsed *place = &parsed[lt_hash(der) % PLACES];
    pthread_mutex_lock(&lock);
    X509 *certificate = lt_text_equal(lt_buffer_text(&place->der), der) ? place->certificate : NULL;
    if (certificate)
        X509_up_ref(certificate);
    pthread_mutex_unlock(&lock);
    if (!certificate)
        certificate = parse_anew(place, der);
    lt_arena_own_certificate(arena, certificate);
    return certificate;
}

bool lt_certificate_is_trusted(const struct lt_keyring *keyring, X509 *certificate, STACK_OF(X509) * others,
                               int64_t now, struct lt_error *error)
{
    struct verdict wanted = {certificate, keyring->trust, now / SECOND};
    struct verdict *place = &verdicts[lt_hash((struct lt_text){(const char *)&certificate, sizeof(void *)}) % PLACES];
    pthread_mutex_lock(&lock);
    bool is_known = place->certificate == certificate && place->trust == wanted.trust && place->second == wanted.second;
    pthread_mutex_unlock(&lock);
    if (is_known)
        return true;
    if (!lt_keyring_trusts(keyring, certificate, others, now, error))
        return false;
    X509_up_ref(certificate);
    X509_STORE_up_ref(wanted.trust);
    pthread_mutex_lock(&lock);
    struct verdict earlier = *place;
    *place = wanted;
    pthread_mutex_unlock(&lock);
    X509_free(earlier.certificate);
    X509_STORE_free(earlier.trust);
    return true;
}

struct lt_text lt_certificate_der(struct lt_arena *arena, const X509 *certificate)
{
    unsigned char *der = NULL;
    int size = i2d_X509(certificate, &der);
    struct lt_text copy = lt_text_copy(arena, (struct lt_text){lt_allocated(der), (size_t)size});
    OPENSSL_free(der);
    return copy;
}

struct lt_text lt_certificate_thumbprint(struct lt_arena *arena, const X509 *certificate)
{
    return lt_sha1(arena, lt_certificate_der(arena, certificate));
}

const char *lt_certificate_words(struct lt_arena *arena, const X509 *certificate)
{
    return lt_arena_format(arena, "the certificate of %s with the serial number %s",
                           lt_certificate_subject(arena, certificate), lt_certificate_serial(arena, certificate));
}

struct lt_text lt_certificate_key_identifier(X509 *certificate)
{
    const ASN1_OCTET_STRING *identifier = X509_get0_subject_key_id(certificate);
    if (!identifier)
        return LT_TEXT("");
    return (struct lt_text){(const char *)ASN1_STRING_get0_data(identifier), (size_t)ASN1_STRING_length(identifier)};
}
