/* WSDLs and schemas: read, outlined, compared, and used for examples and messages. */
#include "base/json.h"
#include "contract/diff.h"
#include "contract/outline.h"
#include "tests/fuzz/messages.h"

#define BEFORE_SCHEMA                                                                                           \
    "<definitions xmlns='http://schemas.xmlsoap.org/wsdl/' xmlns:soap='http://schemas.xmlsoap.org/wsdl/soap/' " \
    "xmlns:t='urn:t' xmlns:e='http://schemas.xmlsoap.org/soap/encoding/' targetNamespace='urn:t'><types>"       \
    "<schema xmlns='http://www.w3.org/2001/XMLSchema' targetNamespace='urn:t' elementFormDefault='qualified'>"
#define AFTER_SCHEMA                                                                              \
    "</schema></types><message name='m'><part name='p' element='t:r'/></message>"                 \
    "<portType name='P'><operation name='o'><input message='t:m'/></operation></portType>"        \
    "<binding name='B' type='t:P'><soap:binding/><operation name='o'><input><soap:body/></input>" \
    "</operation></binding></definitions>"

/* Each import gets the input's next part. */
static bool fetch(void *rest, struct lt_arena *arena, const char *location, struct lt_text *content,
                  struct lt_error *error)
{
    REQUIRE(location);
    *content = lt_text_copy(arena, fuzz_part(rest));
    return content->size || lt_fail(error, LT_NOT_FOUND, "there is no such document");
}

static const struct lt_contract *read_contract(struct lt_text text, struct lt_text imports)
{
    struct lt_contract_source source = {lt_text_copy(fuzz_arena, text), "a/b.wsdl", fetch, &imports};
    const struct lt_contract *contract = lt_contract_read(fuzz_arena, &source, &fuzz_error);
    if (!fuzz_accepts(contract))
        return NULL;
    REQUIRE(lt_is_utf8(lt_json_text(fuzz_arena, lt_contract_outline(fuzz_arena, contract, NULL))));
    fuzz_check_examples(contract, false);
    struct lt_changes changes;
    if (fuzz_accepts(lt_contract_diff(fuzz_arena, contract, contract, &changes, &fuzz_error)) && changes.count)
        fuzz_fail("a contract differs from itself: %s", changes.all->words);
    return contract;
}

/* A WSDL, and the documents that it imports. */
static void run_wsdl(struct lt_text input)
{
    struct lt_text text = fuzz_part(&input);
    const struct lt_contract *contract = read_contract(text, input);
    if (contract && contract->port_count)
        fuzz_accepts(lt_contract_at_port(fuzz_arena, contract, contract->ports->name, &fuzz_error));
}

static const struct lt_contract *read_schema(const char *content)
{
    return read_contract(lt_text_of(lt_arena_format(fuzz_arena, BEFORE_SCHEMA "%s" AFTER_SCHEMA, content)),
                         LT_TEXT(""));
}

/* The content of a schema that has the element r; and that element's content, or else its value as JSON. */
static void run_schema(struct lt_text input)
{
    const struct lt_contract *contract = read_schema(fuzz_string(&input));
    const struct lt_contract_operation *operation = contract && contract->operation_count ? contract->operations : NULL;
    if (!operation || operation->obstacle || !operation->input)
        return;
    const struct lt_value *value;
    if (lt_text_starts_with(input, "{")) {
        value = fuzz_json(input);
    } else {
        const xmlNode *root = fuzz_xml(lt_text_of(
            lt_arena_format(fuzz_arena, "<r xmlns='urn:t' xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance'>%s</r>",
                            fuzz_string(&input))));
        value = root ? lt_element_decode(fuzz_arena, operation->input, root, &fuzz_limits, &fuzz_error) : NULL;
        fuzz_accepts(value || !root);
    }
    if (value)
        fuzz_write_message(&operation->request, operation->soap, value);
}

/* The contents of two such schemas. */
static void run_diff(struct lt_text input)
{
    const struct lt_contract *older = read_schema(fuzz_string(&input));
    const struct lt_contract *newer = older ? read_schema(fuzz_string(&input)) : NULL;
    struct lt_changes changes;
    if (newer && fuzz_accepts(lt_contract_diff(fuzz_arena, older, newer, &changes, &fuzz_error)))
        for (size_t i = 0; i < changes.count; i++)
            fuzz_check_reason(changes.all[i].words);
}

const struct fuzz_target fuzz_wsdl = {
    (const struct fuzz_parser[]){{'w', run_wsdl}, {'s', run_schema}, {'d', run_diff}, {0}},
};
