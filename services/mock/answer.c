#include "contract/example.h"
#include "message/steering.h"
#include "services/mock/rules.h"

static const struct lt_value *complete(struct lt_arena *arena, const struct lt_type *type, const struct lt_value *given,
                                       const struct lt_value *example);

static const struct lt_value *complete_record(struct lt_arena *arena, const struct lt_type *type,
                                              const struct lt_value *given, const struct lt_value *example)
{
    struct lt_value *record = lt_record_new(arena);
    for (size_t i = 0; i < given->record.count; i++) {
        struct lt_member member = given->record.members[i];
        const struct lt_field *field = lt_type_field(type, member.name);
        lt_record_add(arena, record, member.name,
                      field ? complete(arena, field->type, member.value, lt_record_get(example, member.name))
                            : member.value);
    }
    for (size_t i = 0; i < type->field_count; i++)
        if (lt_field_is_required(&type->fields[i]) && !lt_record_get(given, type->fields[i].name))
            lt_record_add(arena, record, type->fields[i].name, lt_record_get(example, type->fields[i].name));
    return record;
}

static const struct lt_value *complete(struct lt_arena *arena, const struct lt_type *type, const struct lt_value *given,
                                       const struct lt_value *example)
{
    type = lt_type_required(type);
    if (type->kind == LT_TYPE_RECORD && given->kind == LT_RECORD)
        return complete_record(arena, type, given, example);
    if (type->kind != LT_TYPE_LIST || !example || example->kind != LT_LIST || !example->list.count)
        return given;
    if (given->kind != LT_LIST)
        return complete(arena, type->item, given, example->list.items[0]);
    struct lt_value *list = lt_list_new(arena);
    for (size_t i = 0; i < given->list.count; i++)
        lt_list_add(arena, list, complete(arena, type->item, given->list.items[i], example->list.items[0]));
    return list;
}

static bool is_of_handlers(const char *ns)
{
    for (const char *const *steering = lt_steering_namespaces; *steering; steering++)
        if (lt_same(ns, *steering))
            return true;
    return ns && strstr(ns, "secext");
}

/* A WSDL may declare the headers of addressing or security, which must be real or not there. */
static const struct lt_value *example_reply(struct lt_arena *arena, const struct lt_bound_message *reply,
                                            struct lt_error *error)
{
    const struct lt_value *example = lt_message_example(arena, reply, error);
    const struct lt_value *all = reply->headers ? lt_record_get(example, LT_KEY_HEADERS) : NULL;
    if (!all)
        return example;
    struct lt_value *headers = (struct lt_value *)lt_value_copy(arena, all);
    for (size_t i = 0; i < reply->part_count; i++) {
        const struct lt_element *element = reply->parts[i].is_header ? reply->parts[i].element : NULL;
        if (element && is_of_handlers(lt_element_name(element).ns))
            lt_record_set(arena, headers, lt_element_name(element).local, NULL);
    }
    struct lt_value *whole = lt_record_new(arena);
    for (size_t i = 0; i < example->record.count; i++) {
        struct lt_member member = example->record.members[i];
        lt_record_add(arena, whole, member.name, member.value == all ? headers : member.value);
    }
    return whole;
}

const struct lt_value *lt_mock_answer(const struct lt_mock_rules *rules, const struct lt_mock_rule *rule,
                                      const struct lt_evaluation *evaluation)
{
    struct lt_arena *arena = evaluation->arena;
    const struct lt_element *detail = rule && rule->fault ? rule->fault->element : NULL;
    const struct lt_formula *formula = !rule ? NULL : detail ? rule->detail : rule->reply;
    /* A canned answer may be whole, and then needs no example. */
    struct lt_error *error = formula ? &(struct lt_error){arena} : evaluation->error;
    const struct lt_value *example =
        detail ? lt_element_example(arena, detail, error) : example_reply(arena, &rules->operation->reply, error);
    const struct lt_value *given = NULL;
    if (!formula)
        return example;
    if (!lt_formula_evaluate(formula, evaluation, &given))
        return NULL;
    return complete(arena, detail ? lt_element_type(arena, detail) : rules->answer, given ? given : &lt_null, example);
}
