#include "message/wsman.h"

#include <inttypes.h>

enum {
    SMALLEST_ENVELOPE = 8192
};

bool lt_wsman_understands(struct lt_name block)
{
    /* Any Locale will do, as we speak one language. */
    static const char *const known[] = {"ResourceURI",      "SelectorSet", "MaxEnvelopeSize",
                                        "OperationTimeout", "OptionSet",   "Locale"};
    for (size_t i = 0; i < LT_COUNT(known); i++)
        if (lt_name_equal((struct lt_name){LT_NS_WSMAN, known[i]}, block))
            return true;
    return false;
}

const char *lt_wsman_detail(struct lt_arena *arena, const char *name)
{
    return lt_detail_of(arena, (struct lt_name){LT_NS_WSMAN, "FaultDetail"},
                        (const char *[]){lt_arena_format(arena, LT_WSMAN "faultDetail/%s", name), NULL});
}

bool lt_wsman_refuse(struct lt_exchange *exchange, const char *fault, const char *detail)
{
    exchange->fault = (struct lt_fault){
        .subcodes = {{LT_NS_WSMAN, fault}},
        .action = LT_WSMAN "fault",
        .detail = lt_text_of(detail ? lt_wsman_detail(exchange->arena, detail) : ""),
    };
    return false;
}

bool lt_wsman_check_options(struct lt_exchange *exchange)
{
    const xmlNode *set = lt_envelope_block(&exchange->in.envelope, LT_NS_WSMAN, "OptionSet");
    if (!set)
        return true;
    LT_EACH_ELEMENT (each, set) {
        const char *must_comply = lt_xml_attribute(each, NULL, "MustComply");
        const char *name = lt_xml_attribute(each, NULL, "Name");
        if (!lt_same(must_comply, "true") && !lt_same(must_comply, "1"))
            continue;
        lt_error_set(&exchange->error, LT_INVALID_INPUT, "the option %s is marked MustComply, and is unknown",
                     lt_quote(exchange->arena, lt_text_of(name ? name : "")));
        return lt_wsman_refuse(exchange, "InvalidOptions", "NotSupported");
    }
    return true;
}

bool lt_wsman_check_envelope_size(struct lt_exchange *exchange, int64_t size)
{
    if (size >= SMALLEST_ENVELOPE)
        return true;
    lt_error_set(&exchange->error, LT_INVALID_INPUT, "MaxEnvelopeSize is %" PRId64 ", and must be %d or more", size,
                 SMALLEST_ENVELOPE);
    return lt_wsman_refuse(exchange, "EncodingLimit", "MinimumEnvelopeLimit");
}
