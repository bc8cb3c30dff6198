#include "io/certify.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "base/buffer.h"
#include "io/owning.h"

enum {
    RSA_BITS = 2048,
    SERIAL_BITS = 127,
    /* So that a machine whose clock is behind accepts it. */
    BACKDATING_SECONDS = 3600,
};

static bool extend(X509 *certificate, X509 *issuer, int kind, const char *value)
{
    X509V3_CTX context = {0};
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, &context, kind, value);
    bool is_added = extension && X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
    return is_added;
}

static const char *alternative_names(struct lt_arena *arena, const char *hosts)
{
    struct lt_buffer names = {0};
    for (struct lt_text rest = lt_text_of(hosts); rest.size;) {
        const char *host = lt_text_copy(arena, lt_text_trim(lt_text_split(&rest, ','))).data;
        ASN1_OCTET_STRING *address = a2i_IPADDRESS(host);
        lt_buffer_format(&names, "%s%s:%s", names.size ? "," : "", address ? "IP" : "DNS", host);
        ASN1_OCTET_STRING_free(address);
    }
    return lt_buffer_finish(&names, arena).data;
}

static bool state_purposes(struct lt_arena *arena, const struct lt_certificate_order *order, X509 *certificate)
{
    X509 *issuer = order->issuer ? order->issuer->certificate : certificate;
    if (!extend(certificate, issuer, NID_subject_key_identifier, "hash"))
        return false;
    if (!order->issuer && !order->hosts)
        return extend(certificate, issuer, NID_basic_constraints, "critical,CA:TRUE") &&
               extend(certificate, issuer, NID_key_usage, "critical,keyCertSign,cRLSign");
    const char *usage = order->is_ecdsa ? "critical,digitalSignature,nonRepudiation"
                                        : "critical,digitalSignature,nonRepudiation,keyEncipherment";
    return extend(certificate, issuer, NID_authority_key_identifier, "keyid,issuer") &&
           extend(certificate, issuer, NID_basic_constraints, "critical,CA:FALSE") &&
           extend(certificate, issuer, NID_key_usage, usage) &&
           extend(certificate, issuer, NID_ext_key_usage, order->hosts ? "serverAuth,clientAuth" : "clientAuth") &&
           (!order->hosts || extend(certificate, issuer, NID_subject_alt_name, alternative_names(arena, order->hosts)));
}

static bool describe(const struct lt_certificate_order *order, X509 *certificate)
{
    BIGNUM *serial = BN_new();
    bool has_serial = BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
                      BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate));
    BN_free(serial);
    return has_serial && X509_set_version(certificate, X509_VERSION_3) &&
           X509_time_adj_ex(X509_getm_notBefore(certificate), order->days < 0 ? order->days : 0, -BACKDATING_SECONDS,
                            NULL) &&
           X509_time_adj_ex(X509_getm_notAfter(certificate), order->days, 0, NULL) &&
           X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), NID_commonName, MBSTRING_UTF8,
                                      (const unsigned char *)order->name, -1, -1, 0);
}

bool lt_certify(struct lt_arena *arena, const struct lt_certificate_order *order, struct lt_keyring *made,
                struct lt_error *error)
{
    *made = (struct lt_keyring){
        .key = order->is_ecdsa ? EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256")
                               : EVP_PKEY_Q_keygen(NULL, NULL, "RSA", (size_t)RSA_BITS),
        .certificate = X509_new(),
    };
    lt_arena_own_key(arena, made->key);
    lt_arena_own_certificate(arena, made->certificate);
    const struct lt_keyring *signer = order->issuer ? order->issuer : made;
    ERR_clear_error();
    if (made->key && describe(order, made->certificate) && X509_set_pubkey(made->certificate, made->key) &&
        X509_set_issuer_name(made->certificate, X509_get_subject_name(signer->certificate)) &&
        state_purposes(arena, order, made->certificate) && X509_sign(made->certificate, signer->key, EVP_sha256()))
        return true;
    return lt_fail(error, LT_INVALID_INPUT, "cannot make a certificate for %s: %s",
                   lt_quote(error->arena, lt_text_of(order->name)), lt_openssl_reason());
}
