/* WS-Transfer's Get, Put, Create and Delete (DSP0226, clause 7). Their bodies are empty or the resource itself, so the
 * action chooses among them. */
#include "console/wsman/call.h"
#include "contract/contract.h"

#define BAD_SELECTORS ((struct lt_name){LT_NS_WSMAN, "InvalidSelectors"})
#define BAD_REPRESENTATION ((struct lt_name){LT_NS_TRANSFER, "InvalidRepresentation"})

struct transfer {
    struct lt_wsman_call call;
    const xmlNode *body;
    const char *key;
    const struct lt_value *resource; /* as it is known to be */
    enum lt_move (*found)(struct transfer *transfer);
    struct lt_unit *unit; /* the exchange's, which is kept for the change while the resource is read */
    const struct lt_value *request;
    const struct lt_wsman_change *changes[LT_MOST_CHANGES + 1]; /* those of a Put, and NULL */
    size_t changes_made;
};

static enum lt_move ask(struct transfer *transfer, const char *operation, const struct lt_value *request,
                        lt_stub_answer *conclude)
{
    transfer->request = request;
    return lt_stub_ask(transfer->call.service->setup.management, transfer->call.exchange, operation, request, conclude,
                       transfer);
}

static enum lt_move fail(const struct transfer *transfer, struct lt_name bad_input, const char *conflict)
{
    lt_wsman_translate(&transfer->call, bad_input, conflict);
    return LT_FAULT;
}

static bool read_key(struct transfer *transfer)
{
    const struct lt_wsman_call *call = &transfer->call;
    struct lt_value *selectors = lt_record_new(call->arena);
    if (!lt_wsman_read_selectors(call, lt_wsman_header(call, "SelectorSet"), selectors))
        return false;
    transfer->key = lt_record_string(selectors, call->resource->key);
    return (transfer->key && selectors->record.count == 1) ||
           lt_wsman_fail(call, "InvalidSelectors",
                         selectors->record.count ? "UnexpectedSelectors" : "InsufficientSelectors",
                         "a %s has the one selector %s", call->resource->name, call->resource->key);
}

static struct lt_value *request_by_key(const struct transfer *transfer)
{
    struct lt_value *request = lt_record_new(transfer->call.arena);
    lt_record_add_string(transfer->call.arena, request, transfer->call.resource->key, transfer->key);
    return request;
}

/* Sets a member from the body's children of that name, if it has any. */
static bool read_member(const struct transfer *transfer, const struct lt_schema_field *field, struct lt_value *record)
{
    const struct lt_wsman_call *call = &transfer->call;
    struct lt_value *values = lt_list_new(call->arena);
    LT_EACH_ELEMENT (child, transfer->body) {
        if (!lt_same(lt_xml_local(child), field->key))
            continue;
        struct lt_element element = *field->element;
        element.name = lt_xml_name(child);
        const struct lt_value *value = lt_element_decode(call->arena, &element, child, call->limits, call->error);
        if (!value)
            return false;
        lt_list_add(call->arena, values, value);
    }
    if (values->list.count > field->most)
        return lt_fail(call->error, LT_INVALID_INPUT, "%s is given too often", field->key);
    if (values->list.count)
        lt_record_set(call->arena, record, field->key, field->most > 1 ? values : values->list.items[0]);
    return true;
}

/* An input may wrap a repeated member of the resource, so that none of that differs from no change. */
static bool read_input(const struct transfer *transfer, const struct lt_schema_field *input, struct lt_value *request)
{
    const struct lt_wsman_call *call = &transfer->call;
    const struct lt_schema_type *type = input->element->type;
    if (type->field_count != 1 || type->fields[0]->most == 1 ||
        !lt_wsman_field(call->element.type, type->fields[0]->key))
        return read_member(transfer, input, request);
    struct lt_value *wrapper = lt_record_new(call->arena);
    lt_record_set(call->arena, request, input->key, wrapper);
    return read_member(transfer, type->fields[0], wrapper);
}

/* NULL, with only the error set, where the body does not fit the operation. */
static const struct lt_value *request_from_body(const struct transfer *transfer, const char *operation)
{
    const struct lt_schema_type *inputs = lt_wsman_inputs(&transfer->call, operation);
    struct lt_value *request = request_by_key(transfer);
    for (size_t i = 0; i < inputs->field_count; i++)
        if (!read_input(transfer, inputs->fields[i], request))
            return NULL;
    return request;
}

/* It may have members of the resource, and inputs of `operation`, such as a password. */
static bool check_body(const struct transfer *transfer, const char *operation)
{
    const struct lt_wsman_call *call = &transfer->call;
    const char *name = call->resource->name;
    if (!lt_xml_is(transfer->body, LT_NS_MANAGEMENT, name) && !lt_xml_is(transfer->body, LT_NS_MANAGEMENT, operation))
        return lt_fail(call->error, LT_INVALID_INPUT, "expected {" LT_NS_MANAGEMENT "}%s in the Body", name);
    LT_EACH_ELEMENT (child, transfer->body) {
        const char *member = lt_xml_local(child);
        if (!lt_wsman_field(call->element.type, member) && !lt_wsman_field(lt_wsman_inputs(call, operation), member))
            return lt_fail(call->error, LT_INVALID_INPUT, "a %s has no %s", name,
                           lt_quote(call->arena, lt_text_of(member)));
    }
    const char *key = lt_xml_token(call->arena, lt_xml_any_child(transfer->body, call->resource->key));
    return !key || !transfer->key || lt_same(key, transfer->key) ||
           lt_fail(call->error, LT_INVALID_INPUT, "the %s in the Body is not the selector's, and cannot change",
                   call->resource->key);
}

static enum lt_move conclude_finding(void *asker, struct lt_exchange *exchange, const struct lt_value *response)
{
    struct transfer *transfer = asker;
    const struct lt_wsman_call *call = &transfer->call;
    if (transfer->unit) {
        lt_unit_free(exchange->unit);
        exchange->unit = transfer->unit;
    }
    const struct lt_value *found = lt_record_get(response, call->member);
    transfer->resource = call->resource->get ? found : NULL;
    for (size_t i = 0; found && !transfer->resource && i < found->list.count; i++)
        if (lt_same(lt_wsman_text(call, found->list.items[i], call->resource->key), transfer->key))
            transfer->resource = found->list.items[i];
    if (transfer->resource)
        return transfer->found(transfer);
    if (response)
        lt_error_set(call->error, LT_NOT_FOUND, "no %s has the %s %s", call->resource->name, call->resource->key,
                     lt_quote(call->arena, lt_text_of(transfer->key)));
    return fail(transfer, BAD_SELECTORS, "Concurrency");
}

static enum lt_move find(struct transfer *transfer, enum lt_move (*found)(struct transfer *transfer))
{
    const struct lt_wsman_resource *resource = transfer->call.resource;
    transfer->found = found;
    return resource->get ? ask(transfer, resource->get, request_by_key(transfer), conclude_finding)
                         : ask(transfer, resource->list, &lt_empty_record, conclude_finding);
}

static enum lt_move reply_with_resource(struct transfer *transfer)
{
    const struct lt_wsman_call *call = &transfer->call;
    struct lt_buffer *payload = &call->exchange->out.payload;
    if (!lt_wsman_write_resource(call, payload, transfer->resource))
        return LT_FAULT;
    if (!call->room || (int64_t)payload->size <= call->room)
        return LT_NEXT;
    lt_error_set(call->error, LT_LIMIT_EXCEEDED, "the %s does not fit in MaxEnvelopeSize; allow more",
                 call->resource->name);
    lt_wsman_refuse(call->exchange, "EncodingLimit",
                    transfer->changes_made ? "UnreportableSuccess" : "MaxEnvelopeSize");
    return LT_FAULT;
}

static enum lt_move get(struct transfer *transfer)
{
    return read_key(transfer) ? find(transfer, reply_with_resource) : LT_FAULT;
}

static enum lt_move change_next(struct transfer *transfer);

static enum lt_move conclude_change(void *asker, struct lt_exchange *exchange, const struct lt_value *response)
{
    struct transfer *transfer = asker;
    if (!response)
        return fail(transfer, BAD_REPRESENTATION, "Concurrency");
    const struct lt_wsman_change *change = transfer->changes[transfer->changes_made++];
    const struct lt_value *told = lt_record_get(response, transfer->call.member);
    if (!told && change->value)
        told = lt_record_with(exchange->arena, transfer->resource, change->member,
                              lt_value_string(exchange->arena, change->value));
    transfer->resource = told ? told : transfer->resource;
    return change_next(transfer);
}

static enum lt_move change_next(struct transfer *transfer)
{
    const struct lt_wsman_change *change = transfer->changes[transfer->changes_made];
    if (!change)
        return reply_with_resource(transfer);
    const struct lt_value *request = request_from_body(transfer, change->operation);
    return request ? ask(transfer, change->operation, request, conclude_change)
                   : fail(transfer, BAD_REPRESENTATION, NULL);
}

/* Sets `*wish` to the text of the body's member, or to NULL where that is absent or as it is now. */
static bool read_wish(const struct transfer *transfer, const char *member, const char **wish)
{
    const struct lt_wsman_call *call = &transfer->call;
    struct lt_value *given = lt_record_new(call->arena);
    if (!read_member(transfer, lt_wsman_field(call->element.type, member), given))
        return false;
    *wish = lt_wsman_text(call, given, member);
    if (lt_same(*wish, lt_wsman_text(call, transfer->resource, member)))
        *wish = NULL;
    return true;
}

static bool grants(const struct lt_wsman_change *change, const char *wish)
{
    return wish && (!change->value || lt_same(change->value, wish));
}

static bool is_possible(const struct lt_wsman_resource *resource, const char *member, const char *wish)
{
    for (size_t i = 0; i < LT_MOST_CHANGES; i++)
        if (lt_same(resource->changes[i].member, member) && grants(&resource->changes[i], wish))
            return true;
    return false;
}

/* Members that no change names are passed over, since a caller puts back figures that have moved on. */
static enum lt_move plan_changes(struct transfer *transfer)
{
    const struct lt_wsman_resource *resource = transfer->call.resource;
    size_t count = 0;
    for (size_t i = 0; i < LT_MOST_CHANGES && resource->changes[i].operation; i++) {
        const struct lt_wsman_change *change = &resource->changes[i];
        const char *wish = NULL;
        if (change->member && !read_wish(transfer, change->member, &wish))
            return fail(transfer, BAD_REPRESENTATION, NULL);
        if (wish && !is_possible(resource, change->member, wish)) {
            lt_error_set(transfer->call.error, LT_INVALID_INPUT, "a Put cannot make a %s's %s %s", resource->name,
                         change->member, lt_quote(transfer->call.arena, lt_text_of(wish)));
            return fail(transfer, BAD_REPRESENTATION, NULL);
        }
        if (!change->member || grants(change, wish))
            transfer->changes[count++] = change;
    }
    return change_next(transfer);
}

static enum lt_move put(struct transfer *transfer)
{
    struct lt_exchange *exchange = transfer->call.exchange;
    if (!read_key(transfer))
        return LT_FAULT;
    if (!check_body(transfer, transfer->call.resource->changes[0].operation))
        return fail(transfer, BAD_REPRESENTATION, NULL);
    transfer->unit = exchange->unit;
    exchange->unit = NULL;
    return find(transfer, plan_changes);
}

static enum lt_move conclude_creation(void *asker, struct lt_exchange *exchange, const struct lt_value *response)
{
    const struct transfer *transfer = asker;
    const struct lt_wsman_call *call = &transfer->call;
    if (!response)
        return fail(transfer, BAD_REPRESENTATION, "AlreadyExists");
    const struct lt_value *holders[] = {lt_record_get(response, call->member), response, transfer->request};
    const char *key = NULL;
    for (size_t i = 0; !key && i < LT_COUNT(holders); i++)
        key = lt_wsman_text(call, holders[i], call->resource->key);
    lt_wsman_write_reference(call, &exchange->out.payload, "wxf:ResourceCreated", key);
    return LT_NEXT;
}

static enum lt_move create(struct transfer *transfer)
{
    const char *operation = transfer->call.resource->create;
    const struct lt_value *request = check_body(transfer, operation) ? request_from_body(transfer, operation) : NULL;
    return request ? ask(transfer, operation, request, conclude_creation) : fail(transfer, BAD_REPRESENTATION, NULL);
}

static enum lt_move conclude_removal(void *transfer, struct lt_exchange *exchange, const struct lt_value *response)
{
    (void)exchange;
    return response ? LT_NEXT : fail(transfer, BAD_SELECTORS, "Concurrency");
}

static enum lt_move remove_resource(struct transfer *transfer)
{
    return read_key(transfer)
               ? ask(transfer, transfer->call.resource->remove, request_by_key(transfer), conclude_removal)
               : LT_FAULT;
}

enum lt_move lt_wsman_transfer(struct lt_wsman *service, struct lt_exchange *exchange, const char *verb)
{
    static enum lt_move (*const serve[LT_VERB_COUNT])(struct transfer *) = {
        [LT_GET] = get, [LT_PUT] = put, [LT_CREATE] = create, [LT_DELETE] = remove_resource};
    struct transfer *transfer = LT_NEW(exchange->arena, struct transfer);
    struct lt_wsman_call *call = &transfer->call;
    if (!lt_wsman_begin(call, service, exchange) || !lt_wsman_address(call, NULL))
        return LT_FAULT;
    transfer->body = exchange->in.envelope.payload;
    exchange->out.action = lt_arena_format(call->arena, LT_NS_TRANSFER "/%sResponse", verb);
    for (enum lt_verb known = 0; known < LT_VERB_COUNT; known++)
        if (lt_same(lt_verbs[known], verb) && lt_wsman_takes(call->resource, known))
            return serve[known](transfer);
    lt_error_set(call->error, LT_INVALID_INPUT, "a %s takes no %s", call->resource->name,
                 lt_quote(call->arena, lt_text_of(verb)));
    lt_wsman_fault(call, (struct lt_name){NULL, "ActionNotSupported"}, lt_wsman_detail(call->arena, "ActionMismatch"));
    return LT_FAULT;
}
