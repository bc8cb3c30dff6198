#include "tests/fuzz/messages.h"

#include "base/json.h"
#include "contract/example.h"

enum {
    MOST_OPERATIONS = 4
};

static struct lt_text written(const struct lt_bound_message *message, const struct lt_soap_version *soap,
                              const struct lt_value *value)
{
    struct lt_outbound out = {0};
    struct lt_buffer whole = {0};
    bool is_written = lt_message_encode(&out, message, soap, value, &lt_default_limits, &fuzz_error);
    lt_envelope_write(&whole, soap, lt_buffer_finish(&out.blocks, fuzz_arena),
                      lt_buffer_finish(&out.payload, fuzz_arena));
    struct lt_text xml = lt_buffer_finish(&whole, fuzz_arena);
    return is_written ? xml : (struct lt_text){0};
}

static const xmlNode *parsed(struct lt_text xml)
{
    struct lt_xml_source source = {xml, NULL, &lt_default_limits};
    const xmlNode *root = lt_xml_parse_into(fuzz_arena, &source, &fuzz_error);
    if (!root && fuzz_error.kind != LT_LIMIT_EXCEEDED)
        fuzz_fail("what we wrote is no XML: %s", xml.data);
    return root;
}

static const struct lt_value *read_back(const struct lt_bound_message *message, struct lt_text xml)
{
    struct lt_envelope envelope;
    const xmlNode *root = parsed(xml);
    const struct lt_value *value = NULL;
    if (root && lt_envelope_read(fuzz_arena, root, NULL, &envelope, &fuzz_error))
        value = lt_message_decode(fuzz_arena, message, &envelope, &lt_default_limits, &fuzz_error);
    if (!value && fuzz_error.kind != LT_LIMIT_EXCEEDED)
        fuzz_fail("we refuse what we wrote: %s", xml.data);
    fuzz_accepts(value);
    return value;
}

struct lt_text fuzz_write_message(const struct lt_bound_message *message, const struct lt_soap_version *soap,
                                  const struct lt_value *value)
{
    struct lt_text xml = written(message, soap, value);
    if (fuzz_accepts(xml.data))
        fuzz_accepts(parsed(xml));
    return xml;
}

/* Text that looks like a QName keeps the declaration of its prefix. So XML with a prefix that its sender did not
 * declare can gain one that we wrote round it. */
static struct lt_text without_declarations(const struct lt_value *value)
{
    struct lt_buffer out = {0};
    const char *rest = lt_json_text(fuzz_arena, value).data;
    for (const char *start, *end;
         (start = strstr(rest, " xmlns:")) && (end = strchr(start, '"')) && (end = strchr(end + 1, '"'));
         rest = end + 1)
        lt_buffer_add(&out, rest, (size_t)(start - rest));
    lt_buffer_add_string(&out, rest);
    return lt_buffer_finish(&out, fuzz_arena);
}

void fuzz_check_decoded(const struct lt_bound_message *message, const struct lt_soap_version *soap,
                        const struct lt_value *value)
{
    struct lt_text xml = written(message, soap, value);
    REQUIRE(xml.data || fuzz_error.kind == LT_LIMIT_EXCEEDED);
    const struct lt_value *again = fuzz_accepts(xml.data) ? read_back(message, xml) : NULL;
    if (again && lt_json_text(fuzz_arena, again).size > lt_json_text(fuzz_arena, value).size)
        REQUIRE_SAME(without_declarations(again), without_declarations(value));
    else if (again)
        REQUIRE_IDENTICAL(again, value);
}

static void check_example(const struct lt_bound_message *message, const struct lt_soap_version *soap, bool is_read)
{
    REQUIRE(lt_message_type(fuzz_arena, message));
    const struct lt_value *example = lt_message_example(fuzz_arena, message, &fuzz_error);
    if (!fuzz_accepts(example))
        return;
    if (!is_read) {
        fuzz_write_message(message, soap, example);
        return;
    }
    struct lt_text xml = written(message, soap, example);
    REQUIRE(xml.data);
    const struct lt_value *value = read_back(message, xml);
    if (value)
        REQUIRE_SAME(fuzz_write_message(message, soap, value), xml);
}

void fuzz_check_examples(const struct lt_contract *contract, bool are_read)
{
    for (size_t i = 0; i < contract->operation_count && i < MOST_OPERATIONS; i++) {
        const struct lt_contract_operation *operation = &contract->operations[i];
        if (operation->obstacle) {
            fuzz_check_reason(operation->obstacle);
            continue;
        }
        check_example(&operation->request, operation->soap, are_read);
        if (!operation->is_one_way)
            check_example(&operation->reply, operation->soap, are_read);
        for (size_t j = 0; j < operation->fault_count; j++) {
            const struct lt_declared_fault *declared = &operation->declared_faults[j];
            const struct lt_value *detail = lt_element_example(fuzz_arena, declared->element, &fuzz_error);
            if (fuzz_accepts(detail))
                fuzz_accepts(lt_detail_encode(&(struct lt_fault){0}, declared, operation->soap, detail, &fuzz_limits,
                                              &fuzz_error));
        }
    }
}
