/* Verifies a document's signature. Its shape, algorithms and signer are judged before xmlsec sees it, and what is
 * yielded as signed is read from the very bytes that were digested. */
#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "base/scalar.h"
#include "components/sign/sign.h"
#include "io/owning.h"

#define INVALID "InvalidSignature"
#define UNTRUSTED "UntrustedSigner"
#define INCLUSIVE_11 "http://www.w3.org/2006/12/xml-c14n11"

enum {
    MOST_REFERENCES = 8,
    MOST_TRANSFORMS = 2,
    MOST_CERTIFICATES = 10,
    LONGEST_CERTIFICATE = 64 * 1024,
};

struct check {
    const struct lt_sign_method *method;
    struct lt_error *error;
    xmlNode *root;
    xmlNode *signature;
    const xmlNode *wanted;     /* what must be signed */
    size_t content;            /* the number of the Reference to that, from 1 */
    const xmlNode *properties; /* of XAdES, if a Reference covers them */
    X509 *signer;
};

static const char *algorithm_of(const xmlNode *element)
{
    return element ? lt_xml_attribute(element, NULL, "Algorithm") : NULL;
}

static bool check_transform(const struct check *check, const xmlNode *element, bool may_be_enveloped)
{
    static const char *const canonical[] = {
        LT_SIGN_EXCLUSIVE, LT_SIGN_EXCLUSIVE "WithComments", LT_SIGN_INCLUSIVE, LT_SIGN_INCLUSIVE "#WithComments",
        INCLUSIVE_11,      INCLUSIVE_11 "#WithComments",
    };
    const char *uri = algorithm_of(element);
    for (size_t i = 0; i < LT_COUNT(canonical); i++)
        if (lt_same(uri, canonical[i]))
            return true;
    return (may_be_enveloped && lt_same(uri, LT_SIGN_ENVELOPED)) ||
           lt_sign_refuse(check->error, INVALID,
                          "the transform %s is not allowed; only enveloped-signature and canonicalisation are",
                          lt_quote(check->error->arena, lt_text_of(uri ? uri : "")));
}

static bool check_transforms(const struct check *check, const xmlNode *transforms)
{
    int count = 0;
    LT_EACH_ELEMENT (transform, transforms) {
        if (!check_transform(check, transform, true))
            return false;
        if (++count > MOST_TRANSFORMS)
            return lt_sign_refuse(check->error, INVALID, "a Reference has more than the limit of %d transforms",
                                  MOST_TRANSFORMS);
    }
    return true;
}

static bool is_within(const xmlNode *element, const xmlNode *top)
{
    while (element && element != top)
        element = element->parent;
    return element != NULL;
}

static const xmlNode *target_of(const struct check *check, const xmlNode *reference)
{
    const char *uri = lt_xml_attribute(reference, NULL, "URI");
    if (!uri || (*uri && *uri != '#')) {
        lt_sign_refuse(check->error, INVALID, "the Reference %s is not to this document",
                       uri ? lt_quote(check->error->arena, lt_text_of(uri)) : "without a URI");
        return NULL;
    }
    const xmlNode *target = *uri ? lt_sign_resolve(check->root, uri + 1, check->error) : check->root;
    if (!target)
        check->error->code = INVALID;
    return target;
}

static bool check_reference(struct check *check, const xmlNode *reference, size_t number)
{
    const xmlNode *transforms = lt_xml_child(reference, LT_SIGN_NS, "Transforms");
    const xmlNode *digest = lt_xml_child(reference, LT_SIGN_NS, "DigestMethod");
    const xmlNode *target = target_of(check, reference);
    if (!target || (transforms && !check_transforms(check, transforms)) ||
        !lt_sign_check_hash(check->method, lt_algorithm_at(LT_HASH, algorithm_of(digest)), digest, check->error))
        return false;
    if (target == check->wanted)
        check->content = number;
    if (!lt_xades_is_properties(target) || !is_within(target, check->signature))
        return true;
    /* That transform would take all of them out of what is digested. */
    for (const xmlNode *each = transforms; each; each = lt_sign_next(each, transforms))
        if (lt_same(algorithm_of(each), LT_SIGN_ENVELOPED))
            return lt_sign_refuse(check->error, INVALID, "the Reference to the XAdES properties leaves them out");
    check->properties = target;
    return true;
}

/* xmlsec reads an attribute by its local name, and would take `x:URI` for the `URI` that is judged here. */
static bool check_attributes(const struct check *check, const xmlNode *info)
{
    for (const xmlNode *element = info; element; element = lt_sign_next(element, info))
        for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next)
            if (attribute->ns)
                return lt_sign_refuse(check->error, INVALID, "%s has an attribute in a namespace",
                                      lt_xml_local(element));
    return true;
}

static bool check_signed_info(struct check *check)
{
    const xmlNode *info = lt_xml_element_from(check->signature->children);
    if (!lt_xml_is(info, LT_SIGN_NS, "SignedInfo"))
        return lt_sign_refuse(check->error, INVALID, "the Signature does not begin with SignedInfo");
    const xmlNode *algorithm = lt_xml_child(info, LT_SIGN_NS, "SignatureMethod");
    if (!check_attributes(check, info) ||
        !check_transform(check, lt_xml_child(info, LT_SIGN_NS, "CanonicalizationMethod"), false) ||
        !lt_sign_check_hash(check->method, lt_hash_of_signature(algorithm_of(algorithm)), algorithm, check->error))
        return false;
    size_t count = 0;
    LT_EACH_ELEMENT (reference, info) {
        if (!lt_xml_is(reference, LT_SIGN_NS, "Reference"))
            continue;
        if (++count > MOST_REFERENCES)
            return lt_sign_refuse(check->error, INVALID, "the signature has more than the limit of %d references",
                                  MOST_REFERENCES);
        if (!check_reference(check, reference, count))
            return false;
    }
    if (!check->content)
        return lt_sign_refuse(check->error, INVALID, "the signature does not cover %s",
                              check->method->element ? check->method->element : "the whole document");
    return check->properties || !check->method->is_xades ||
           lt_sign_refuse(check->error, INVALID, "the signature covers no SignedProperties of XAdES 1.3.2");
}

static bool add_certificate(const struct check *check, const xmlNode *element, STACK_OF(X509) * certificates)
{
    struct lt_text text = lt_xml_text(check->error->arena, element);
    if (sk_X509_num(certificates) == MOST_CERTIFICATES || text.size > LONGEST_CERTIFICATE)
        return lt_sign_refuse(check->error, INVALID, "KeyInfo passes the limit of %d certificates of %d bytes",
                              MOST_CERTIFICATES, LONGEST_CERTIFICATE);
    const struct lt_value *der = lt_scalar_parse(check->error->arena, LT_BYTES, text);
    const unsigned char *at = der ? (const unsigned char *)der->text.data : NULL;
    X509 *certificate = der ? d2i_X509(NULL, &at, (long)der->text.size) : NULL;
    return certificate ? sk_X509_push(certificates, certificate) > 0
                       : lt_sign_refuse(check->error, INVALID, "an X509Certificate cannot be read");
}

/* They may come in any order (XML Signature §4.5.4): the signer's is the one that issued none of the others. */
static X509 *last_of_chain(STACK_OF(X509) * certificates)
{
    for (int i = 0; i < sk_X509_num(certificates); i++) {
        X509 *candidate = sk_X509_value(certificates, i);
        bool is_issuer = false;
        for (int j = 0; j < sk_X509_num(certificates); j++) {
            X509 *other = sk_X509_value(certificates, j);
            is_issuer |= X509_cmp(candidate, other) != 0 && X509_check_issued(candidate, other) == X509_V_OK;
        }
        if (!is_issuer)
            return candidate;
    }
    return NULL;
}

static bool find_signer(struct check *check, int64_t now)
{
    struct lt_error *error = check->error;
    STACK_OF(X509) *certificates = lt_allocated(sk_X509_new_null());
    lt_arena_own_certificates(error->arena, certificates);
    const xmlNode *info = lt_xml_child(check->signature, LT_SIGN_NS, "KeyInfo");
    for (const xmlNode *element = info; element; element = lt_sign_next(element, info))
        if (lt_xml_is(element, LT_SIGN_NS, "X509Certificate") && !add_certificate(check, element, certificates))
            return false;
    check->signer = last_of_chain(certificates);
    if (!check->signer)
        return lt_sign_refuse(error, UNTRUSTED, "the signature's KeyInfo has no X509Certificate of a signer");
    struct lt_keyring keyring = *check->method->keyring;
    keyring.accepts_sha_1 = check->method->accepts_sha_1;
    if (!lt_keyring_trusts(&keyring, check->signer, certificates, now, error))
        return lt_sign_refuse(error, UNTRUSTED, "%s", error->reason);
    if (!(X509_get_key_usage(check->signer) & (KU_DIGITAL_SIGNATURE | KU_NON_REPUDIATION)))
        return lt_sign_refuse(error, UNTRUSTED, "the certificate of %s is not for signing",
                              lt_certificate_subject(error->arena, check->signer));
    return lt_sign_check_key(check->method, X509_get0_pubkey(check->signer), error);
}

static bool explain(const struct check *check, xmlSecDSigCtx *context, bool is_processed)
{
    for (xmlSecSize i = 0; is_processed && i < xmlSecPtrListGetSize(&context->signedInfoReferences); i++) {
        const xmlSecDSigReferenceCtx *reference = xmlSecPtrListGetItem(&context->signedInfoReferences, i);
        if (reference->status != xmlSecDSigStatusSucceeded)
            return lt_sign_refuse(check->error, INVALID, "%s has changed since it was signed: its digest differs",
                                  *reference->uri ? (const char *)reference->uri : "the document");
    }
    if (is_processed)
        return lt_sign_refuse(check->error, INVALID, "SignedInfo has changed, or was not signed by %s",
                              lt_certificate_subject(check->error->arena, check->signer));
    return lt_sign_refuse(check->error, INVALID,
                          "the signature is malformed, its method does not fit the signer's key, or a namespace of "
                          "the document is no absolute URI");
}

/* The canonical form of what is wanted, or NULL. */
static const struct lt_value *verify(const struct check *check, const struct lt_limits *limits)
{
    xmlSecDSigCtx *context = lt_sign_context(check->error->arena, X509_get0_pubkey(check->signer));
    context->flags |= XMLSEC_DSIG_FLAGS_STORE_SIGNEDINFO_REFERENCES;
    bool is_processed = xmlSecDSigCtxVerify(context, check->signature) == 0;
    if (!is_processed || context->status != xmlSecDSigStatusSucceeded) {
        explain(check, context, is_processed);
        return NULL;
    }
    xmlSecBuffer *digested = xmlSecDSigReferenceCtxGetPreDigestBuffer(
        xmlSecPtrListGetItem(&context->signedInfoReferences, (xmlSecSize)check->content - 1));
    struct lt_text text = {(const char *)xmlSecBufferGetData(digested), xmlSecBufferGetSize(digested)};
    const struct lt_value *content = lt_xml_value(check->error->arena, text, limits, check->error);
    if (!content)
        lt_sign_refuse(check->error, INVALID, "what is signed cannot be read: %s", check->error->reason);
    return content;
}

static bool find_parts(struct check *check)
{
    size_t count = lt_sign_find_signatures(check->root, &check->signature);
    if (count != 1)
        return lt_sign_refuse(check->error, count ? INVALID : "NotSigned",
                              "the document has %zu signatures, and must have one", count);
    check->wanted =
        check->method->element ? lt_sign_follow(check->root, check->method->element, check->error) : check->root;
    if (!check->wanted)
        return lt_sign_refuse(check->error, INVALID, "%s", check->error->reason);
    return !is_within(check->wanted, check->signature) ||
           lt_sign_refuse(check->error, INVALID, "the signature envelops the document, and must be enveloped by it");
}

const struct lt_value *lt_sign_verify(const struct lt_sign_method *method, xmlNode *root, int64_t now,
                                      const struct lt_limits *limits, struct lt_error *error)
{
    struct lt_arena *arena = error->arena;
    struct check check = {method, error, root};
    const struct lt_value *time = NULL;
    const struct lt_value *content =
        find_parts(&check) && check_signed_info(&check) && find_signer(&check, now) ? verify(&check, limits) : NULL;
    ERR_clear_error();
    if (!content ||
        (check.properties && !lt_xades_check(method, check.signature, check.properties, check.signer, &time, error)))
        return NULL;
    struct lt_value *outputs = lt_record_new(arena);
    lt_record_add(arena, outputs, "content", content);
    lt_record_add(arena, outputs, "signer", lt_value_string(arena, lt_certificate_subject(arena, check.signer)));
    lt_record_add(arena, outputs, "issuer", lt_value_string(arena, lt_certificate_issuer(arena, check.signer)));
    lt_record_add(arena, outputs, "serial", lt_value_string(arena, lt_certificate_serial(arena, check.signer)));
    lt_record_add(arena, outputs, "signed_at", time);
    return outputs;
}
