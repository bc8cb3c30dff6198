/* Envelopes, the header blocks of the standards, faults, and messages by the contracts of the interop suites. */
#include "base/file.h"
#include "base/layout/layout.h"
#include "contract/example.h"
#include "contract/wsdl_write.h"
#include "eventing/markup/markup.h"
#include "handlers/addressing/properties.h"
#include "message/forwarding.h"
#include "message/reliable/headers.h"
#include "tests/fuzz/messages.h"

static const char *const paths[] = {
    "interop/contracts/bodies.wsdl", "interop/contracts/encoded.wsdl",        "interop/contracts/facets.wsdl",
    "interop/contracts/rpc.wsdl",    "interop/contracts/structures.wsdl",     "interop/w3c_node/node.wsdl",
    "tests/scenarios/depot.wsdl",    "examples/quotes/contracts/quotes.wsdl",
};

static const struct lt_contract *contracts[LT_COUNT(paths) + 1]; /* the last is an app's */

static bool fetch(void *fetcher, struct lt_arena *arena, const char *location, struct lt_text *content,
                  struct lt_error *error)
{
    (void)fetcher;
    return fuzz_read_own_file(arena, location, content, error);
}

static void sow_example(const struct lt_contract_operation *operation, const struct lt_bound_message *message)
{
    const struct lt_value *example = lt_message_example(fuzz_arena, message, &fuzz_error);
    struct lt_text xml = fuzz_accepts(example) ? fuzz_write_message(message, operation->soap, example) : LT_TEXT("");
    fuzz_sow(lt_arena_format(fuzz_arena, "m%s\f", operation->name), xml);
}

static struct lt_text wsdl_of_app(void)
{
    struct lt_text fields = LT_TEXT("a:optional any,x:optional xml,l:list of list of {b:bytes,t:optional dateTime}");
    const struct lt_layout *layout = lt_layout_read(fuzz_arena, fields, &fuzz_error);
    REQUIRE(layout);
    struct lt_signature task = {"task", NULL, layout->type, layout->type};
    struct lt_buffer out = {0};
    lt_wsdl_write(&out,
                  &(struct lt_service_description){"app", "urn:app", NULL, lt_type_record_new(fuzz_arena), &task, 1});
    return lt_buffer_finish(&out, fuzz_lasting_arena);
}

static const struct lt_contract *read_contract(size_t index)
{
    struct lt_contract_source source = {.fetch = fetch};
    if (index < LT_COUNT(paths)) {
        source.location = lt_path_join(fuzz_lasting_arena, FUZZ_SOURCE_FOLDER, paths[index]);
        REQUIRE(fuzz_read_own_file(fuzz_lasting_arena, source.location, &source.text, &fuzz_error));
    } else {
        source.text = wsdl_of_app();
    }
    return lt_contract_read(fuzz_lasting_arena, &source, &fuzz_error);
}

static void start(void)
{
    for (size_t i = 0; i < LT_COUNT(contracts); i++) {
        const struct lt_contract *contract = contracts[i] = read_contract(i);
        REQUIRE(contract);
        for (size_t j = 0; j < contract->operation_count; j++) {
            const struct lt_contract_operation *operation = &contract->operations[j];
            if (!operation->obstacle)
                sow_example(operation, &operation->request);
            if (!operation->obstacle && !operation->is_one_way)
                sow_example(operation, &operation->reply);
        }
    }
    const struct lt_contract_operation *task = contracts[LT_COUNT(paths)]->operations;
    const struct lt_value *tree = fuzz_json(LT_TEXT("{\"a\":{\"b\":[1,null,{\"c d\":0.5}],\"e\":true},\"l\":[]}"));
    fuzz_sow("mtask\f", fuzz_write_message(&task->request, task->soap, tree));
}

static bool read_envelope(struct lt_text xml, struct lt_envelope *envelope)
{
    const xmlNode *root = fuzz_xml(xml);
    return root && fuzz_accepts(lt_envelope_read(fuzz_arena, root, NULL, envelope, &fuzz_error));
}

/* What we pass on of a stranger's envelope cannot break ours. */
static void require_well_formed(const struct lt_soap_version *version, struct lt_text blocks, struct lt_text payload)
{
    struct lt_buffer out = {0};
    lt_envelope_write(&out, version, blocks, payload);
    struct lt_xml_source source = {lt_buffer_finish(&out, fuzz_arena), NULL, &lt_default_limits};
    if (!lt_xml_parse_into(fuzz_arena, &source, &fuzz_error))
        fuzz_fail("what we wrote is no XML: %s", source.bytes.data);
}

static void check_addressing(const struct lt_envelope *envelope)
{
    const struct lt_addressing_properties *properties = lt_addressing_read(fuzz_arena, envelope);
    if (properties && properties->problem.code)
        fuzz_check_reason(properties->problem.reason);
    if (properties && properties->reply_to.parameters.size)
        require_well_formed(envelope->version, properties->reply_to.parameters, LT_TEXT(""));
}

static void check_reliable(const struct lt_envelope *envelope)
{
    const struct lt_reliable_headers *headers = lt_reliable_headers_read(fuzz_arena, envelope, &fuzz_error);
    if (!fuzz_accepts(headers))
        return;
    for (size_t i = 0; i < headers->acknowledgement_count; i++) {
        const struct lt_ranges *ranges = &headers->acknowledgements[i].received;
        for (size_t j = 0; j < ranges->count; j++)
            REQUIRE(ranges->items[j].lower <= ranges->items[j].upper &&
                    ranges->items[j].lower - 1 > (j ? ranges->items[j - 1].upper : -1));
        struct lt_buffer block = {0};
        lt_acknowledgement_write(&block, headers->version, &headers->acknowledgements[i]);
        require_well_formed(envelope->version, lt_buffer_finish(&block, fuzz_arena), LT_TEXT(""));
    }
}

static void check_forwarding(const struct lt_envelope *envelope, const struct lt_soap_version *version)
{
    struct lt_buffer blocks = {0};
    struct lt_buffer payload = {0};
    if (fuzz_accepts(lt_forward_blocks(envelope, version, &fuzz_limits, &blocks, &fuzz_error) &&
                     lt_forward_children(envelope, envelope->body, &fuzz_limits, &payload, &fuzz_error)))
        require_well_formed(version, lt_buffer_text(&blocks), lt_buffer_text(&payload));
    lt_buffer_free(&blocks);
    lt_buffer_free(&payload);
}

static void run_envelope(struct lt_text input)
{
    struct lt_envelope envelope;
    struct lt_received_fault fault;
    if (!read_envelope(input, &envelope))
        return;
    check_addressing(&envelope);
    check_reliable(&envelope);
    const xmlNode *block = lt_envelope_block(&envelope, LT_NS_EVENTS, "Event");
    if (block)
        fuzz_accepts(lt_event_read_header(fuzz_arena, block, &(struct lt_event){0}, &fuzz_error));
    if (lt_fault_read(fuzz_arena, &envelope, &fault))
        REQUIRE(fault.code && fault.reason);
    for (size_t i = 0; i < LT_COUNT(contracts); i++)
        fuzz_accepts(lt_contract_dispatch(contracts[i], envelope.payload, NULL, &fuzz_error));
    check_forwarding(&envelope, input.size % 2 ? &lt_soap_11 : &lt_soap_12);
}

static void check_message(const struct lt_bound_message *message, const struct lt_envelope *envelope)
{
    const struct lt_value *value = lt_message_decode(fuzz_arena, message, envelope, &fuzz_limits, &fuzz_error);
    if (fuzz_accepts(value))
        fuzz_check_decoded(message, envelope->version, value);
}

/* An operation's name, and its request, reply or fault. */
static void run_message(struct lt_text input)
{
    const char *name = fuzz_string(&input);
    struct lt_envelope envelope;
    struct lt_received_fault fault;
    if (!lt_is_identifier(name) || !read_envelope(input, &envelope))
        return;
    for (size_t i = 0; i < LT_COUNT(contracts); i++) {
        for (size_t j = 0; j < contracts[i]->operation_count; j++) {
            const struct lt_contract_operation *operation = &contracts[i]->operations[j];
            const struct lt_declared_fault *declared;
            if (!lt_same(operation->name, name) || operation->obstacle)
                continue;
            check_message(&operation->request, &envelope);
            if (!operation->is_one_way)
                check_message(&operation->reply, &envelope);
            if (lt_fault_read(fuzz_arena, &envelope, &fault) && fault.detail)
                REQUIRE(lt_detail_decode(fuzz_arena, operation, fault.detail, &fuzz_limits, &declared) || !declared);
        }
    }
}

const struct fuzz_target fuzz_envelopes = {
    (const struct fuzz_parser[]){{'e', run_envelope}, {'m', run_message}, {0}},
    start,
};
