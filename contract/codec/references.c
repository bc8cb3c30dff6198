/* Multi-reference values: `href` of SOAP 1.1 §5.1, `enc:ref` of SOAP 1.2 Part 2 §3.1.5, and .NET's `z:Ref`. A target
 * is decoded once and shared. Whoever writes the value out spells it in each place, so each use counts against the
 * limits at its full size. */
#include "contract/codec/decode.h"

struct target {
    const xmlNode *node;
    bool is_ambiguous;
    bool is_open; /* it is being decoded */
    bool is_used;
};

static const char *id_of(const xmlNode *node, enum lt_reference_kind kind)
{
    static const struct lt_name names[] = {
        [LT_BY_HREF] = {NULL, "id"},
        [LT_BY_ENCODING_12] = {LT_NS_SOAP_ENCODING_12, "id"},
        [LT_BY_SERIALIZATION] = {LT_NS_SERIALIZATION, "Id"},
    };
    return lt_xml_attribute(node, names[kind].ns, names[kind].local);
}

static struct lt_symbol symbol_of(struct lt_decoder *decoder, enum lt_reference_kind kind, const char *id)
{
    return (struct lt_symbol){LT_SYMBOL_KEY, {.local = id}, &decoder->is_indexed[kind]};
}

static void index_targets(struct lt_decoder *decoder, const xmlNode *node, enum lt_reference_kind kind)
{
    const char *id = id_of(node, kind);
    if (id) {
        struct target *target = LT_NEW(decoder->scratch, struct target);
        target->node = node;
        struct target *first = lt_names_add(decoder->targets, symbol_of(decoder, kind, id), target);
        first->is_ambiguous = first != target;
    }
    LT_EACH_ELEMENT (child, node)
        index_targets(decoder, child, kind);
}

static struct target *find_target(struct lt_decoder *decoder, const xmlNode *from,
                                  struct lt_encoded_reference reference)
{
    if (!decoder->scratch) {
        decoder->scratch = lt_arena_new();
        decoder->targets = lt_names_new(decoder->scratch);
    }
    if (!decoder->is_indexed[reference.kind])
        index_targets(decoder, xmlDocGetRootElement(from->doc), reference.kind);
    decoder->is_indexed[reference.kind] = true;
    return lt_names_find(decoder->targets, symbol_of(decoder, reference.kind, reference.id));
}

void lt_decoder_end(struct lt_decoder *decoder)
{
    lt_arena_free(decoder->scratch);
}

struct lt_encoded_reference lt_reference_of(const struct lt_codec *codec, const xmlNode *node)
{
    const char *id = lt_xml_attribute(node, LT_NS_SERIALIZATION, "Ref");
    if (id || !codec->is_encoded)
        return (struct lt_encoded_reference){id, LT_BY_SERIALIZATION};
    /* PHP puts a `#` before an enc:ref too. */
    id = lt_xml_attribute(node, LT_NS_SOAP_ENCODING_12, "ref");
    if (id)
        return (struct lt_encoded_reference){id + (id[0] == '#'), LT_BY_ENCODING_12};
    id = lt_xml_attribute(node, NULL, "href");
    /* An attachment's content has taken the place of a reference to it. */
    if (id && id[0] != '#' && node->children)
        id = NULL;
    return (struct lt_encoded_reference){id ? id + (id[0] == '#') : NULL, LT_BY_HREF};
}

const xmlNode *lt_reference_target(struct lt_decoder *decoder, const xmlNode *node)
{
    struct lt_encoded_reference reference = lt_reference_of(&decoder->codec, node);
    const struct target *target = reference.id ? find_target(decoder, node, reference) : NULL;
    return target ? target->node : node;
}

bool lt_is_independent(const xmlNode *node)
{
    return lt_same(lt_xml_attribute(node, LT_NS_SOAP_ENCODING, "root"), "0");
}

static bool count_use(struct lt_decoder *decoder, const struct lt_value *value)
{
    struct lt_codec *codec = &decoder->codec;
    if (lt_kind_has_text(value->kind))
        decoder->shared += (int64_t)value->text.size;
    if (decoder->shared > codec->limits->envelope)
        return lt_fail(codec->error, LT_LIMIT_EXCEEDED,
                       "with its references spelt out, %s is larger than %ld bytes (limits.envelope)",
                       codec->root->name.local, codec->limits->envelope);
    if (!lt_codec_count_values(codec, 1))
        return false;
    for (size_t i = 0; value->kind == LT_LIST && i < value->list.count; i++)
        if (!count_use(decoder, value->list.items[i]))
            return false;
    for (size_t i = 0; value->kind == LT_RECORD && i < value->record.count; i++) {
        decoder->shared += (int64_t)strlen(value->record.members[i].name);
        if (!count_use(decoder, value->record.members[i].value))
            return false;
    }
    return true;
}

/* About the bytes that the node takes in its message, of which its value may keep few. */
static size_t size_of(const xmlNode *node)
{
    if (node->type != XML_ELEMENT_NODE && node->type != XML_ATTRIBUTE_NODE)
        return 1 + (node->content ? strlen((const char *)node->content) : 0);
    size_t size = sizeof "<a/>";
    for (const xmlAttr *each = node->type == XML_ELEMENT_NODE ? node->properties : NULL; each; each = each->next)
        size += size_of((const xmlNode *)each);
    for (const xmlNode *child = node->children; child; child = child->next)
        size += size_of(child);
    return size;
}

/* What a target is as one type, and how many levels of elements that took. */
struct decoded {
    const struct lt_value *value;
    int height;
};

static const struct decoded *decode_target(struct lt_decoder *decoder, struct target *target,
                                           const struct lt_schema_type *declared, const struct lt_input *from)
{
    char key[2 * sizeof "0x0123456789abcdef"];
    snprintf(key, sizeof key, "%p%p", (const void *)declared, (const void *)from->implied);
    struct lt_symbol symbol = {LT_SYMBOL_TYPE, {.local = key}, target};
    struct decoded *decoded = lt_names_find(decoder->targets, symbol);
    if (decoded)
        return lt_decode_reach(decoder, decoder->depth + decoded->height) ? decoded : NULL;
    if (!lt_decode_count_copy(decoder, size_of(target->node)))
        return NULL;
    struct lt_input inner = *from;
    inner.node = target->node;
    int deepest = decoder->deepest;
    decoder->deepest = decoder->depth;
    target->is_open = true;
    const struct lt_value *value = lt_decode_element(decoder, declared, &inner);
    target->is_open = false;
    if (!value)
        return NULL;
    decoded = LT_NEW(decoder->scratch, struct decoded);
    *decoded = (struct decoded){value, decoder->deepest - decoder->depth};
    lt_decode_reach(decoder, deepest);
    symbol.name.local = lt_arena_string(decoder->scratch, key);
    return lt_names_add(decoder->targets, symbol, decoded);
}

/* Such a target is read only through references, so its first use is no copy. */
static bool is_child_of_body(const xmlNode *node)
{
    const xmlNode *envelope = xmlDocGetRootElement(node->doc);
    return node->parent->parent == envelope && lt_xml_is(node->parent, lt_xml_ns(envelope), "Body");
}

const struct lt_value *lt_decode_reference(struct lt_decoder *decoder, const struct lt_schema_type *declared,
                                           struct lt_encoded_reference reference, const struct lt_input *from)
{
    struct lt_codec *codec = &decoder->codec;
    struct target *target = find_target(decoder, from->node, reference);
    const char *flaw = NULL;
    if (!target)
        flaw = "names nothing in the message";
    else if (target->is_ambiguous)
        flaw = "names more than one element";
    else if (target->is_open)
        flaw = "makes a cycle, which no value can hold";
    else if (lt_reference_of(codec, target->node).id)
        flaw = "names another reference";
    if (flaw) {
        lt_codec_fail(codec, from->path, ": the reference %s %s",
                      lt_quote(codec->error->arena, lt_text_of(reference.id)), flaw);
        /* SOAP 1.2 Part 2 §3.2. */
        if (reference.kind == LT_BY_ENCODING_12 && (!target || target->is_ambiguous))
            codec->error->code = target ? "DuplicateID" : "MissingID";
        return NULL;
    }
    bool is_copy = target->is_used || !is_child_of_body(target->node);
    target->is_used = true;
    const struct decoded *decoded = decode_target(decoder, target, declared, from);
    return decoded && (!is_copy || count_use(decoder, decoded->value)) ? decoded->value : NULL;
}
