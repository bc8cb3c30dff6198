#include "services/messages.h"
#include "services/mock/rules.h"

enum {
    LONGEST_DELAY = 3600 * 1000
};

/* The names of the request are a rule's variables, as a task's inputs are. */
static struct lt_reading start_reading(struct lt_reader *reader, const struct lt_service *service,
                                       const struct lt_node *node, const struct lt_contract_operation *operation)
{
    struct lt_arena *arena = reader->arena;
    const struct lt_type *request = lt_type_required(lt_message_type(arena, &operation->request));
    struct lt_type *names = lt_type_record_new(arena);
    lt_type_set_field(arena, names, LT_KEY_BODY, lt_type_builtin(LT_TYPE_ANY));
    for (size_t i = 0; i < request->field_count; i++)
        lt_type_set_field(arena, names, request->fields[i].name, request->fields[i].type);
    struct lt_task *task = LT_NEW(arena, struct lt_task);
    *task = (struct lt_task){service->app, operation->name, node->place, .first_names = names};
    struct lt_reading reading = lt_reading_start(reader, task);
    reading.given.variables = lt_type_record_new(arena);
    reading.unknown_name = lt_arena_format(arena, "is no field of a request of %s", operation->name);
    return reading;
}

static void check_names(struct lt_reader *reader, const struct lt_node *node, const struct lt_type *type)
{
    type = lt_type_required(type);
    if (type->kind == LT_TYPE_LIST && node->kind == LT_NODE_MAPPING)
        check_names(reader, node, type->item);
    for (size_t i = 0; i < node->count; i++) {
        const struct lt_node *child = node->children[i];
        const char *name = child->key ? child->key->text.data : NULL;
        if (!name && type->kind == LT_TYPE_LIST)
            check_names(reader, child, type->item);
        else if (name && type->kind == LT_TYPE_RECORD && lt_type_field(type, name))
            check_names(reader, child, lt_type_field(type, name)->type);
        else if (name && type->kind == LT_TYPE_RECORD && name[0] != '_')
            lt_mistake(reader, child->key->place, "the contract has no field %s here%s",
                       lt_quote(reader->arena, child->key->text), lt_type_field_hint(reader->arena, type, name));
    }
}

static const struct lt_formula *read_value(struct lt_reading *reading, const struct lt_node *node,
                                           const struct lt_type *type)
{
    if (!node || lt_node_is_null(node))
        return NULL;
    check_names(reading->reader, node, type);
    return lt_formula_read(reading, node, NULL);
}

static void read_fault(struct lt_reading *reading, const struct lt_node *node, const struct lt_mock_rules *rules,
                       struct lt_mock_rule *rule)
{
    struct lt_reader *reader = reading->reader;
    bool is_whole = node->kind == LT_NODE_MAPPING;
    if (is_whole)
        lt_read_keys(reader, node, "code reason detail");
    const struct lt_node *code = is_whole ? lt_node_get(node, "code") : node;
    const struct lt_node *reason = lt_node_get(node, "reason");
    const struct lt_node *detail = lt_node_get(node, "detail");
    rule->code = lt_read_string(reader, code, "Server");
    rule->reason = reason ? lt_formula_read(reading, reason, lt_type_builtin(LT_TYPE_STRING)) : NULL;
    const char *name = lt_fault_code_read(rule->code).name;
    struct lt_error error = {.arena = reader->arena};
    rule->fault = name ? lt_declared_fault_find(rules->operation, name, &error) : NULL;
    if (rule->fault)
        rule->detail = read_value(reading, detail, lt_element_type(reader->arena, rule->fault->element));
    else if (name && (name[0] != '{' || detail))
        lt_mistake(reader, (code ? code : node)->place, "%s", error.reason);
    else if (detail)
        lt_mistake(reader, detail->key->place, "a detail needs a `code` that names one of the operation's faults");
}

/* Writes an answer that does not depend on the request, as serving it would. */
static void try_out(struct lt_reader *reader, struct lt_place place, const struct lt_mock_rules *rules,
                    const struct lt_mock_rule *rule)
{
    const struct lt_contract_operation *operation = rules->operation;
    const struct lt_limits *limits = reader->environment->limits;
    struct lt_arena *scratch = lt_arena_new();
    struct lt_error error = {.arena = scratch};
    struct lt_scope scope = {.variables = &lt_empty_record};
    const struct lt_value *value =
        lt_mock_answer(rules, rule, &(struct lt_evaluation){reader->environment, &scope, scratch, &error});
    struct lt_outbound out = {0};
    if (value && rule->fault)
        lt_detail_encode(&(struct lt_fault){0}, rule->fault, operation->soap, value, limits, &error);
    else if (value)
        lt_message_encode(&out, &operation->reply, operation->soap, value, limits, &error);
    if (error.kind)
        lt_mistake(reader, place, "this does not fit the contract: %s", error.reason);
    lt_buffer_free(&out.blocks);
    lt_buffer_free(&out.payload);
    lt_arena_free(scratch);
}

static bool is_constant(const struct lt_formula *formula)
{
    for (size_t i = 0; i < formula->count; i++)
        if (!is_constant(formula->parts[i]))
            return false;
    return formula->kind != LT_FORMULA_EXPRESSION;
}

static void read_rule(struct lt_reading *reading, const struct lt_node *node, struct lt_mock_rules *rules)
{
    struct lt_reader *reader = reading->reader;
    if (!lt_read_mapping(reader, node))
        return;
    size_t earlier_mistakes = reader->mistake_count;
    lt_read_keys(reader, node, "when reply fault delay");
    const struct lt_node *when = lt_node_get(node, "when");
    const struct lt_node *reply = lt_node_get(node, "reply");
    const struct lt_node *fault = lt_node_get(node, "fault");
    if (rules->count && !rules->rules[rules->count - 1].condition)
        lt_mistake(reader, node->place, "this is never reached: the rule before it has no `when`");
    if (reply && (fault || rules->operation->is_one_way))
        lt_mistake(reader, reply->key->place, "reply: %s",
                   fault ? "a rule gives a reply or a fault, not both" : "the operation is one-way");
    struct lt_mock_rule *rule = LT_PUSH(reader->arena, rules->rules, rules->count);
    rule->condition = when ? lt_formula_read_expression(reading, when, lt_type_builtin(LT_TYPE_BOOLEAN)) : NULL;
    rule->delay = lt_read_duration(reader, lt_node_get(node, "delay"), 0);
    if (rule->delay > LONGEST_DELAY)
        lt_mistake(reader, lt_node_get(node, "delay")->place, "delay: it can be an hour at most");
    rule->reply = read_value(reading, reply, rules->answer);
    if (fault)
        read_fault(reading, fault, rules, rule);
    const struct lt_formula *canned = fault ? rule->detail : rule->reply;
    if (canned && is_constant(canned) && reader->mistake_count == earlier_mistakes)
        try_out(reader, canned->place, rules, rule);
}

/* A list of rules, or one. */
static void read_rules(struct lt_reader *reader, const struct lt_node *node, const struct lt_service *service,
                       const struct lt_contract_operation *operation, struct lt_mock *mock)
{
    struct lt_mock_rules *rules = LT_PUSH(reader->arena, mock->operations, mock->count);
    *rules = (struct lt_mock_rules){operation, lt_message_type(reader->arena, &operation->reply)};
    struct lt_reading reading = start_reading(reader, service, node, operation);
    if (node->kind != LT_NODE_SEQUENCE)
        read_rule(&reading, node, rules);
    for (size_t i = 0; node->kind == LT_NODE_SEQUENCE && i < node->count; i++)
        read_rule(&reading, node->children[i], rules);
}

static void read_named_rules(struct lt_reader *reader, const struct lt_node *node, const struct lt_service *service,
                             struct lt_mock *mock)
{
    const struct lt_contract *contract = service->contract;
    const char *name = node->key->text.data;
    struct lt_error error = {.arena = reader->arena};
    if (!lt_contract_find(contract, name, NULL, &error))
        lt_mistake(reader, node->key->place, "%s", error.reason);
    for (size_t i = 0; i < contract->operation_count; i++) {
        if (!lt_same(contract->operations[i].name, name) || contract->operations[i].obstacle)
            continue;
        if (service->named[i])
            lt_mistake(reader, node->key->place, "these rules are never used: `operations` names %s", name);
        read_rules(reader, node, service, &contract->operations[i], mock);
    }
}

void *lt_mock_read(struct lt_reader *reader, const struct lt_node *node, const struct lt_service *service,
                   const struct lt_contract_operation *operation)
{
    struct lt_mock *mock = LT_NEW(reader->arena, struct lt_mock);
    const struct lt_node *given = lt_node_get(node, "mock");
    if (given->kind == LT_NODE_SCALAR)
        lt_read_boolean(reader, given, true);
    else if (operation)
        read_rules(reader, given, service, operation, mock);
    else if (lt_read_mapping(reader, given))
        for (size_t i = 0; i < given->count; i++)
            read_named_rules(reader, given->children[i], service, mock);
    return mock;
}
