/* xmlsec verifies a signature, but only after it is known to ask for nothing except exclusive canonicalisation of
 * elements that ids name, with the policy's algorithms and a key that we chose. */
#include <xmlsec/openssl/evp.h>
#include <xmlsec/xmldsig.h>

#include "base/blob.h"
#include "handlers/security/blob_transform.h"
#include "handlers/security/certificates.h"
#include "handlers/security/inbound.h"
#include "io/xmlsec.h"

enum {
    MOST_REFERENCES = 32,
    LONGEST_PREFIX_LIST = 1024,
    MOST_NAMESPACE_MIB = 256,
    FREE_SEARCH_STEPS = 10 * 1000 * 1000,
    SEARCH_STEPS_PER_ELEMENT = 4000,
    MOST_SEARCH_STEPS = 2000 * 1000 * 1000,
};

struct reference {
    const char *uri;
    xmlNode *element;
    const char *prefixes;
    const struct lt_algorithm *hash;
    struct lt_text digest;
};

struct signature {
    struct lt_inquiry *inquiry;
    struct reference references[MOST_REFERENCES];
    size_t reference_count;
};

static const char *algorithm_of(const xmlNode *element)
{
    return element ? lt_xml_attribute(element, NULL, "Algorithm") : NULL;
}

/* xmlsec takes an attribute by its local name alone, and so might read another than we did. */
static bool has_qualified_attribute(const xmlNode *element)
{
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next)
        if (attribute->ns)
            return true;
    LT_EACH_ELEMENT (child, element)
        if (has_qualified_attribute(child))
            return true;
    return false;
}

static bool read_canonicalisation(struct lt_inquiry *inquiry, const xmlNode *element, const char **prefixes)
{
    if (!lt_same(algorithm_of(element), EXCLUSIVE_C14N))
        return lt_object(inquiry, UNSUPPORTED_ALGORITHM, "expected exclusive canonicalisation, found %s",
                         element ? lt_quoted(inquiry, algorithm_of(element)) : "none");
    const xmlNode *list = lt_xml_child(element, EXCLUSIVE_C14N, "InclusiveNamespaces");
    *prefixes = list ? lt_xml_attribute(list, NULL, "PrefixList") : NULL;
    return !*prefixes || strlen(*prefixes) <= LONGEST_PREFIX_LIST ||
           lt_object(inquiry, INVALID_SECURITY, "a PrefixList is longer than the limit of %d bytes",
                     LONGEST_PREFIX_LIST);
}

/* Some stacks name the enveloped-signature transform first, which does nothing to a part without the signature. */
static bool read_transforms(struct lt_inquiry *inquiry, xmlNode *transforms, const char **prefixes)
{
    const xmlNode *transform = transforms ? lt_xml_element_from(transforms->children) : NULL;
    if (transform && lt_same(algorithm_of(transform), NS_DSIG "enveloped-signature"))
        transform = lt_xml_element_from(transform->next);
    if (!read_canonicalisation(inquiry, transform, prefixes))
        return false;
    const xmlNode *further = transform ? lt_xml_element_from(transform->next) : NULL;
    return !further || lt_object(inquiry, UNSUPPORTED_ALGORITHM, "the transform %s is not allowed",
                                 lt_quoted(inquiry, algorithm_of(further)));
}

static bool declare_id(struct lt_inquiry *inquiry, const char *uri, xmlAttr *id)
{
    const xmlChar *value = (const xmlChar *)uri + 1;
    if (!xmlGetID(inquiry->document, value))
        xmlAddID(NULL, inquiry->document, value, id);
    const xmlAttr *declared = xmlGetID(inquiry->document, value);
    return (declared && declared->parent == id->parent) ||
           lt_object(inquiry, INVALID_SECURITY, "two elements have the id %s", lt_quoted(inquiry, uri + 1));
}

static bool read_reference(struct signature *signature, const xmlNode *element)
{
    struct lt_inquiry *inquiry = signature->inquiry;
    if (signature->reference_count == MOST_REFERENCES)
        return lt_object(inquiry, INVALID_SECURITY, "the signature has more than the limit of %d references",
                         MOST_REFERENCES);
    struct reference *reference = &signature->references[signature->reference_count++];
    const char *method = algorithm_of(lt_xml_child(element, NS_DSIG, "DigestMethod"));
    reference->uri = lt_xml_attribute(element, NULL, "URI");
    reference->hash = lt_algorithm_at(LT_HASH, method);
    reference->digest = lt_bytes_in(inquiry->arena, lt_xml_child(element, NS_DSIG, "DigestValue"));
    xmlAttr *id = lt_find_id(inquiry, reference->uri);
    reference->element = id ? id->parent : NULL;
    return id && declare_id(inquiry, reference->uri, id) && lt_check_algorithm(inquiry, reference->hash, method) &&
           read_transforms(inquiry, lt_xml_child(element, NS_DSIG, "Transforms"), &reference->prefixes);
}

/* The canonicaliser walks the whole document for each part, and at each element looks for each listed prefix. */
static int64_t count_searches(const char *prefixes)
{
    int64_t count = 1;
    for (struct lt_text rest = lt_text_of(prefixes ? prefixes : ""); rest.size; lt_text_split(&rest, ' '))
        count++;
    return count;
}

/* Digests are computed before the sender has proved anything: a trusted certificate is no secret. */
static bool check_cost(const struct signature *signature, const char *prefixes_of_signed_info)
{
    struct lt_inquiry *inquiry = signature->inquiry;
    if (inquiry->namespace_bytes >> 20 >= MOST_NAMESPACE_MIB)
        return lt_object(inquiry, INVALID_SECURITY, "the %s's names, each with its namespace, pass the limit of %d MiB",
                         lt_examined(inquiry), MOST_NAMESPACE_MIB);
    int64_t searches = count_searches(prefixes_of_signed_info);
    for (size_t i = 0; i < signature->reference_count; i++)
        searches += count_searches(signature->references[i].prefixes);
    int64_t most = FREE_SEARCH_STEPS + SEARCH_STEPS_PER_ELEMENT * inquiry->element_count;
    most = most < MOST_SEARCH_STEPS ? most : MOST_SEARCH_STEPS;
    return searches * inquiry->search_steps <= most ||
           lt_object(inquiry, INVALID_SECURITY,
                     "canonicalisation would pass the limit of %ld steps for %ld elements; use fewer references, "
                     "prefixes or namespaces",
                     most, inquiry->element_count);
}

static bool read_signed_info(struct signature *signature)
{
    struct lt_inquiry *inquiry = signature->inquiry;
    const xmlNode *information = lt_xml_element_from(inquiry->signature->children);
    if (!lt_xml_is(information, NS_DSIG, "SignedInfo") || has_qualified_attribute(information) ||
        !lt_xml_child(information, NS_DSIG, "Reference") || lt_xml_child(inquiry->signature, NS_DSIG, "Object"))
        return lt_object(inquiry, INVALID_SECURITY,
                         "expected a Signature of SignedInfo with references, SignatureValue and KeyInfo, and no more");
    const char *method = algorithm_of(lt_xml_child(information, NS_DSIG, "SignatureMethod"));
    const char *prefixes;
    if (!read_canonicalisation(inquiry, lt_xml_child(information, NS_DSIG, "CanonicalizationMethod"), &prefixes) ||
        !lt_check_algorithm(inquiry, lt_hash_of_signature(method), method))
        return false;
    LT_EACH_ELEMENT (child, information)
        if (lt_xml_is(child, NS_DSIG, "Reference") && !read_reference(signature, child))
            return false;
    return check_cost(signature, prefixes);
}

/* NULL for a kind of key that xmlsec does not know. */
static xmlSecKey *key_of(X509 *certificate)
{
    EVP_PKEY *public = X509_get_pubkey(certificate);
    xmlSecKeyData *data = public ? xmlSecOpenSSLEvpKeyAdopt(public) : NULL;
    if (!data) {
        EVP_PKEY_free(public);
        return NULL;
    }
    xmlSecKey *key = lt_allocated(xmlSecKeyCreate());
    xmlSecKeySetValue(key, data);
    return key;
}

static bool is_valid(const struct signature *signature)
{
    lt_xmlsec_start_up();
    xmlSecDSigCtx *context = lt_allocated(xmlSecDSigCtxCreate(NULL));
    /* The second flag has xmlsec look an id up as declare_id() did, and not through an XPointer engine made for it. */
    context->flags = XMLSEC_DSIG_FLAGS_IGNORE_MANIFESTS | XMLSEC_DSIG_FLAGS_USE_VISA3D_HACK;
    context->enabledReferenceUris = xmlSecTransformUriTypeSameDocument;
    context->referencePreExecuteCallback = lt_blobs_exist() ? lt_blob_transform_insert : NULL;
    context->signKey = key_of(signature->inquiry->signer);
    bool is_verified = context->signKey && xmlSecDSigCtxVerify(context, signature->inquiry->signature) == 0 &&
                       context->status == xmlSecDSigStatusSucceeded &&
                       xmlSecPtrListGetSize(&context->signedInfoReferences) == signature->reference_count;
    xmlSecDSigCtxDestroy(context);
    return is_verified;
}

static bool check_digest(struct lt_inquiry *inquiry, const struct reference *reference, struct lt_arena *scratch)
{
    struct lt_examination *examination = inquiry->examination;
    struct lt_arena *arena = inquiry->arena;
    struct lt_text bytes = lt_canonical_form(scratch, reference->element, reference->prefixes);
    if (!bytes.data)
        return lt_object(inquiry, FAILED_CHECK, "the %s has no canonical form: a namespace is no absolute URI",
                         lt_examined(inquiry));
    struct lt_text digest = lt_hash_canonical(arena, reference->hash, bytes);
    if (reference->digest.data && digest.data && lt_text_equal(digest, reference->digest))
        return true;
    lt_add_finding(inquiry, FAILED_CHECK,
                   "the digest of the reference %s, which is %s, differs: the signature has %s, and its %zu canonical "
                   "bytes give \"%s\"",
                   lt_quoted(inquiry, reference->uri), lt_name_text(arena, lt_xml_name(reference->element)),
                   lt_quoted(inquiry, lt_base64(arena, reference->digest)), bytes.size, lt_base64(arena, digest));
    if (examination->is_thorough)
        examination->findings[examination->finding_count - 1].bytes = lt_text_copy(arena, bytes);
    return false;
}

static void explain(const struct signature *signature)
{
    struct lt_inquiry *inquiry = signature->inquiry;
    bool do_digests_agree = true;
    for (size_t i = 0; i < signature->reference_count && (do_digests_agree || inquiry->examination->is_thorough); i++) {
        struct lt_arena *scratch = lt_arena_new(); /* each reference may be to the whole Body */
        do_digests_agree &= check_digest(inquiry, &signature->references[i], scratch);
        lt_arena_free(scratch);
    }
    if (do_digests_agree)
        lt_add_finding(inquiry, FAILED_CHECK,
                       "all digests agree, but the SignatureValue does not: SignedInfo was changed, or was not signed "
                       "with the key of %s",
                       lt_certificate_subject(inquiry->arena, inquiry->signer));
}

/* A replay is known by its signer and its digests. The signature's value would not do: ECDSA has two for each. */
static void note_coverage(const struct signature *signature)
{
    struct lt_inquiry *inquiry = signature->inquiry;
    struct lt_examination *examination = inquiry->examination;
    const ASN1_BIT_STRING *key = X509_get0_pubkey_bitstr(inquiry->signer);
    struct lt_buffer content = {0};
    lt_buffer_add(&content, ASN1_STRING_get0_data(key), (size_t)ASN1_STRING_length(key));
    for (size_t i = 0; i < signature->reference_count; i++) {
        lt_elements_add(inquiry->arena, &inquiry->signed_elements, signature->references[i].element);
        lt_buffer_add_text(&content, signature->references[i].digest);
    }
    examination->signed_content.digest = lt_sha256(inquiry->arena, lt_buffer_finish(&content, inquiry->arena));
}

bool lt_verify_signature(struct lt_inquiry *inquiry, bool explains)
{
    struct signature signature = {inquiry};
    if (!read_signed_info(&signature) || !(inquiry->signer = lt_find_signer(inquiry)))
        return false;
    struct lt_text value = lt_bytes_in(inquiry->arena, lt_xml_child(inquiry->signature, NS_DSIG, "SignatureValue"));
    if (!value.size)
        return lt_object(inquiry, FAILED_CHECK, "the SignatureValue is missing, or is not base64");
    xmlNode *root = xmlDocGetRootElement(inquiry->document);
    lt_escape_namespaces(root);
    bool is_verified = is_valid(&signature);
    if (!is_verified && explains)
        explain(&signature);
    lt_unescape_namespaces(root);
    if (!is_verified)
        return false;
    note_coverage(&signature);
    inquiry->examination->signature = value;
    return true;
}
