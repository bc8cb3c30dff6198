/* SOAP Message Security 1.1 §9. Plaintext is parsed by our own parser, within the limits of the whole message. */
#include "base/xml_writer.h"
#include "handlers/security/inbound.h"
#include "message/addressing.h"

enum {
    MOST_KEYS = 4,
    MOST_PARTS = 32,
};

struct decryption {
    struct lt_inquiry *inquiry;
    struct lt_limits limits; /* `nodes` counts down */
    struct {
        const xmlNode *element;
        struct lt_text key;
    } keys[MOST_KEYS];
    size_t key_count;
};

static const char *algorithm_of(const xmlNode *parent, const char *ns, const char *local)
{
    const xmlNode *element = lt_xml_child(parent, ns, local);
    return element ? lt_xml_attribute(element, NULL, "Algorithm") : NULL;
}

static bool read_ciphertext(struct lt_inquiry *inquiry, const xmlNode *parent, struct lt_text *bytes)
{
    *bytes =
        lt_bytes_in(inquiry->arena, lt_xml_child(lt_xml_child(parent, NS_XENC, "CipherData"), NS_XENC, "CipherValue"));
    return bytes->size || lt_object(inquiry, INVALID_SECURITY,
                                    "an %s has no CipherValue in base64; a CipherReference "
                                    "is not followed",
                                    lt_xml_local(parent));
}

static const struct lt_algorithm *hash_of_mask(struct lt_arena *arena, const char *uri)
{
    for (const struct lt_algorithm *each = lt_algorithms; each->name; each++)
        if (each->kind == LT_HASH && lt_same(uri, lt_arena_format(arena, NS_XENC_11 "mgf1%s", each->name)))
            return each;
    return NULL;
}

/* XML Encryption 1.1 §5.5.2. SHA-1 is the default of both hashes, and is no weakness in OAEP. */
static bool read_oaep(struct lt_inquiry *inquiry, const xmlNode *element, struct lt_oaep *oaep)
{
    const xmlNode *method = lt_xml_child(element, NS_XENC, "EncryptionMethod");
    const char *uri = algorithm_of(element, NS_XENC, "EncryptionMethod");
    const char *hash_uri = algorithm_of(method, NS_DSIG, "DigestMethod");
    const char *mask_uri = algorithm_of(method, NS_XENC_11, "MGF");
    const struct lt_algorithm *hash = lt_algorithm_at(LT_HASH, hash_uri ? hash_uri : NS_DSIG "sha1");
    const struct lt_algorithm *mask = hash_of_mask(inquiry->arena, mask_uri ? mask_uri : NS_XENC_11 "mgf1sha1");
    if (!lt_check_algorithm(inquiry, lt_algorithm_at(LT_KEY_TRANSPORT, uri), uri))
        return false;
    if (!hash || !mask)
        return lt_check_algorithm(inquiry, NULL, hash ? mask_uri : hash_uri);
    *oaep = (struct lt_oaep){NULL, lt_algorithm_hash(hash), lt_algorithm_hash(mask)};
    return true;
}

/* A key that does not decrypt is no failure yet: its `data` is NULL. */
static bool unwrap(struct decryption *decryption, const xmlNode *element, struct lt_text *key)
{
    struct lt_inquiry *inquiry = decryption->inquiry;
    for (size_t i = 0; i < decryption->key_count; i++)
        if (decryption->keys[i].element == element) {
            *key = decryption->keys[i].key;
            return true;
        }
    if (decryption->key_count == MOST_KEYS)
        return lt_object(inquiry, INVALID_SECURITY, "there are more than the limit of %d encrypted keys", MOST_KEYS);
    struct lt_oaep oaep = {0};
    struct lt_text wrapped;
    if (!read_oaep(inquiry, element, &oaep) || !read_ciphertext(inquiry, element, &wrapped))
        return false;
    struct lt_recipient recipient = lt_find_recipient(inquiry, element);
    oaep.key = recipient.key;
    if (recipient.certificate && recipient.certificate != inquiry->policy->keyring.certificate)
        inquiry->examination->previous_recipient = recipient.certificate;
    inquiry->examination->has_decrypted = true;
    *key = decryption->keys[decryption->key_count].key = lt_unwrap_key(inquiry->arena, oaep, wrapped);
    decryption->keys[decryption->key_count++].element = element;
    return true;
}

/* The EncryptedKey that an EncryptedData names or holds, or NULL. */
static const xmlNode *key_named_by(struct lt_inquiry *inquiry, const xmlNode *data)
{
    const xmlNode *information = lt_xml_child(data, NS_DSIG, "KeyInfo");
    const xmlNode *reference =
        lt_xml_child(lt_xml_child(information, NS_WSSE, "SecurityTokenReference"), NS_WSSE, "Reference");
    const xmlAttr *id = reference ? lt_find_id(inquiry, lt_xml_attribute(reference, NULL, "URI")) : NULL;
    const xmlNode *key = id ? id->parent : lt_xml_child(information, NS_XENC, "EncryptedKey");
    if (lt_xml_is(key, NS_XENC, "EncryptedKey"))
        return key;
    lt_add_finding(inquiry, TOKEN_UNAVAILABLE, "an EncryptedData names no EncryptedKey of this message");
    return NULL;
}

static int64_t count_nodes(const xmlNode *element)
{
    int64_t count = 1;
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next)
        count++;
    LT_EACH_ELEMENT (child, element)
        count += count_nodes(child);
    return count;
}

/* Parses it inside an element that declares what is in scope at `parent`. */
static xmlDoc *parse_at(struct decryption *decryption, const xmlNode *parent, struct lt_text plain)
{
    struct lt_arena *arena = decryption->inquiry->arena;
    struct lt_buffer text = {0};
    struct lt_xml_writer writer = {.out = &text};
    lt_xml_start(&writer, "plain");
    xmlNs **scope = xmlGetNsList(parent->doc, parent);
    for (xmlNs **each = scope; each && *each; each++)
        lt_xml_set(&writer,
                   (*each)->prefix ? lt_arena_format(arena, "xmlns:%s", (const char *)(*each)->prefix) : "xmlns",
                   (const char *)(*each)->href);
    xmlFree(scope);
    lt_xml_add_markup(&writer, plain);
    lt_xml_end(&writer, "plain");
    struct lt_limits limits = decryption->limits;
    for (const xmlNode *above = parent->parent; above->parent; above = above->parent)
        limits.nesting--;
    struct lt_error error = {.arena = arena};
    xmlDoc *document = lt_xml_parse(&(struct lt_xml_source){lt_buffer_text(&text), "utf-8", &limits}, &error);
    lt_buffer_free(&text);
    if (document)
        decryption->limits.nodes -= count_nodes(xmlDocGetRootElement(document));
    else
        lt_add_finding(decryption->inquiry, FAILED_CHECK, "what was decrypted is %s",
                       error.kind == LT_LIMIT_EXCEEDED ? "past the limits of XML" : "not well-formed XML");
    return document;
}

/* What comes out of a signed element is signed. A part is one element, or else the Body's whole content. */
static bool replace(struct decryption *decryption, xmlNode *sealed, struct lt_text plain)
{
    struct lt_inquiry *inquiry = decryption->inquiry;
    xmlDoc *parsed = parse_at(decryption, sealed->parent, plain);
    if (!parsed)
        return false;
    bool is_signed = lt_elements_have(&inquiry->signed_elements, sealed);
    bool is_whole_body =
        sealed->parent == inquiry->examination->envelope->body && xmlChildElementCount(sealed->parent) == 1;
    if (is_whole_body)
        lt_elements_add(inquiry->arena, &inquiry->decrypted_elements, sealed->parent);
    size_t elements = 0;
    for (xmlNode *child = xmlDocGetRootElement(parsed)->children; child; child = child->next) {
        /* libxml2 frees a text that it can join to its neighbour, so only an element's copy is kept. */
        xmlNode *copy = xmlAddPrevSibling(sealed, lt_allocated(xmlDocCopyNode(child, inquiry->document, true)));
        if (child->type != XML_ELEMENT_NODE || elements++)
            continue;
        lt_elements_add(inquiry->arena, &inquiry->decrypted_elements, copy);
        if (is_signed)
            lt_elements_add(inquiry->arena, &inquiry->signed_elements, copy);
    }
    xmlFreeDoc(parsed);
    xmlUnlinkNode(sealed);
    lt_elements_add(inquiry->arena, &inquiry->replaced_elements, sealed);
    return true;
}

/* Whether it is still in the tree, and inside the Header or the Body. */
static bool is_replaceable(const struct lt_inquiry *inquiry, const xmlNode *element)
{
    const xmlNode *above = element->parent;
    while (above && above != inquiry->header->parent && above != inquiry->examination->envelope->body)
        above = above->parent;
    return above != NULL;
}

/* Replies repeat a MessageID and reference parameters in the clear, and so would decrypt another caller's message. */
static bool is_within_addressing(const xmlNode *element)
{
    for (const xmlNode *above = element->parent; above->type == XML_ELEMENT_NODE; above = above->parent)
        if (lt_addressing_version_of(lt_xml_ns(above)))
            return true;
    return false;
}

static bool refuse_key(struct lt_inquiry *inquiry, const xmlNode *element)
{
    struct lt_recipient recipient = lt_find_recipient(inquiry, element);
    if (recipient.certificate)
        return lt_object(inquiry, FAILED_CHECK,
                         "the EncryptedKey does not decrypt: it is damaged, though it names %s, which is ours",
                         recipient.name);
    return lt_object(inquiry, FAILED_CHECK,
                     "the EncryptedKey does not decrypt: it is damaged, or not for our key; it names %s",
                     recipient.name ? recipient.name : "no certificate");
}

/* `key_element` is NULL where the part names its own. */
static bool decrypt_part(struct decryption *decryption, xmlNode *target, const xmlNode *key_element)
{
    struct lt_inquiry *inquiry = decryption->inquiry;
    xmlNode *sealed = lt_xml_is(target->parent, NS_WSSE_11, "EncryptedHeader") ? target->parent : target;
    const xmlNode *data =
        lt_xml_is(sealed, NS_WSSE_11, "EncryptedHeader") ? lt_xml_child(sealed, NS_XENC, "EncryptedData") : sealed;
    if (!lt_xml_is(data, NS_XENC, "EncryptedData") || !is_replaceable(inquiry, sealed))
        return lt_object(inquiry, INVALID_SECURITY, "a DataReference points to no EncryptedData, or to one twice");
    if (is_within_addressing(sealed))
        return lt_object(inquiry, INVALID_SECURITY,
                         "an EncryptedData is inside an element of WS-Addressing; encrypt that element whole");
    if (inquiry->replaced_elements.count == MOST_PARTS)
        return lt_object(inquiry, INVALID_SECURITY, "there are more than the limit of %d encrypted parts", MOST_PARTS);
    const char *uri = algorithm_of(data, NS_XENC, "EncryptionMethod");
    const struct lt_algorithm *cipher = lt_algorithm_at(LT_CIPHER, uri);
    struct lt_text bytes;
    struct lt_text key;
    if (!lt_check_algorithm(inquiry, cipher, uri) || !read_ciphertext(inquiry, data, &bytes) ||
        (!key_element && !(key_element = key_named_by(inquiry, data))) || !unwrap(decryption, key_element, &key))
        return false;
    /* A bad key takes the same way as a good one, so that the time does not tell them apart. */
    struct lt_text decoy = lt_random_bytes(inquiry->arena, lt_key_size(cipher));
    struct lt_text plain = lt_decrypt_bytes(inquiry->arena, cipher, key.size == decoy.size ? key : decoy, bytes);
    if (key.size != decoy.size)
        return refuse_key(inquiry, key_element);
    if (!plain.data)
        return lt_object(inquiry, FAILED_CHECK, "an EncryptedData does not decrypt: it is damaged");
    return replace(decryption, sealed, plain);
}

static bool decrypt_listed(struct decryption *decryption, const xmlNode *list, const xmlNode *key_element)
{
    LT_EACH_ELEMENT (reference, list) {
        const xmlAttr *id = lt_find_id(decryption->inquiry, lt_xml_attribute(reference, NULL, "URI"));
        if (!id || !decrypt_part(decryption, id->parent, key_element))
            return false;
    }
    return true;
}

bool lt_decrypt_parts(struct lt_inquiry *inquiry)
{
    struct decryption decryption = {inquiry, *inquiry->examination->limits};
    struct lt_elements lists = {0}; /* gathered first, as decrypting changes the header */
    LT_EACH_ELEMENT (child, inquiry->header) {
        xmlNode *list =
            lt_xml_is(child, NS_XENC, "EncryptedKey") ? lt_xml_child(child, NS_XENC, "ReferenceList") : child;
        if (lt_xml_is(list, NS_XENC, "ReferenceList"))
            lt_elements_add(inquiry->arena, &lists, list);
    }
    for (size_t i = 0; i < lists.count; i++) {
        const xmlNode *parent = lists.items[i]->parent;
        if (!decrypt_listed(&decryption, lists.items[i], parent == inquiry->header ? NULL : parent))
            return false;
    }
    return true;
}
