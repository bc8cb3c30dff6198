#include "base/expression/functions.h"

enum end {
    FIRST,
    LAST,
};

static bool run_count(struct lt_expression_call *call)
{
    const struct lt_value *list = call->arguments[0];
    return lt_call_give(call, lt_value_long(call->arena, list->kind == LT_LIST ? (int64_t)list->list.count : 0));
}

/* Adds up the items that are not nil, and counts them. */
static bool add_up(struct lt_expression_call *call, int64_t *count)
{
    const struct lt_value *list = call->arguments[0];
    call->result = lt_value_long(call->arena, 0);
    *count = 0;
    for (size_t i = 0; i < list->list.count; i++) {
        const struct lt_value *item = list->list.items[i];
        if (item->kind == LT_NULL)
            continue;
        const struct lt_value *number = lt_as_number(call->arena, item);
        if (!number)
            return lt_evaluation_fail(call->evaluation, "item %zu is %s, not a number", i,
                                      lt_evaluation_describe(call->evaluation, item));
        if ((*count)++ == 0)
            call->result = number;
        else if (!lt_calculate(call->evaluation, LT_OP_ADD, call->result, number, &call->result))
            return false;
        if (!lt_evaluation_has_room(call->evaluation, 0))
            return false;
    }
    return true;
}

static bool run_sum(struct lt_expression_call *call)
{
    int64_t count;
    return add_up(call, &count);
}

static bool run_average(struct lt_expression_call *call)
{
    int64_t count;
    if (!add_up(call, &count))
        return false;
    const struct lt_value *divisor = count ? lt_value_long(call->arena, count) : &lt_null;
    return lt_calculate(call->evaluation, LT_OP_DIVIDE, call->result, divisor, &call->result);
}

bool lt_check_items(const struct lt_typed_call *call, unsigned kinds, const char *expectation)
{
    return (lt_type_kinds(lt_type_item(call->types[0])) & kinds) ||
           lt_fail(call->error, LT_EXPRESSION_FAILED, "expected a list of %s, found %s", expectation,
                   lt_type_name(call->arena, call->types[0]));
}

static const struct lt_type *infer_sum(const struct lt_typed_call *call)
{
    if (!lt_check_items(call, LT_NUMBER_KINDS | LT_KIND(LT_STRING), "numbers"))
        return NULL;
    return lt_type_as_number(lt_type_item(call->types[0]));
}

static const struct lt_type *infer_average(const struct lt_typed_call *call)
{
    const struct lt_type *sum = infer_sum(call);
    if (!sum)
        return NULL;
    return lt_type_maybe(call->arena, sum->kind == LT_TYPE_LONG ? lt_type_builtin(LT_TYPE_DECIMAL) : sum);
}

/* The variant is the comparison by which one item beats another. */
static bool run_extreme(struct lt_expression_call *call)
{
    const struct lt_value *list = call->arguments[0];
    const struct lt_value *best = &lt_null;
    for (size_t i = 0; i < list->list.count; i++) {
        const struct lt_value *item = list->list.items[i];
        if (item->kind == LT_NULL)
            continue;
        enum lt_truth beats =
            best->kind == LT_NULL ? LT_TRUE : lt_compare(call->arena, call->function->variant, item, best);
        if (beats == LT_UNKNOWN)
            return lt_evaluation_fail(call->evaluation, "item %zu is %s, which cannot be compared with %s", i,
                                      lt_evaluation_describe(call->evaluation, item),
                                      lt_evaluation_describe(call->evaluation, best));
        if (beats == LT_TRUE)
            best = item;
        if (!lt_evaluation_has_room(call->evaluation, 0))
            return false;
    }
    return lt_call_give(call, best);
}

static const struct lt_type *infer_item(const struct lt_typed_call *call)
{
    return lt_type_maybe(call->arena, lt_type_item(call->types[0]));
}

static const struct lt_type *infer_extreme(const struct lt_typed_call *call)
{
    return lt_check_items(call, LT_SCALAR_KINDS, "scalars") ? infer_item(call) : NULL;
}

static bool run_end(struct lt_expression_call *call)
{
    const struct lt_value *list = call->arguments[0];
    if (!list->list.count)
        return lt_call_give(call, NULL);
    return lt_call_give(call, list->list.items[call->function->variant == FIRST ? 0 : list->list.count - 1]);
}

static bool run_contains(struct lt_expression_call *call)
{
    const struct lt_value *whole = call->arguments[0];
    if (whole->kind == LT_LIST)
        return lt_call_give(call, lt_truth_value(lt_is_among(call->arena, call->arguments[1], whole)));
    const struct lt_value *part = lt_as_string(call->arena, call->arguments[1]);
    if (!part)
        return lt_evaluation_fail(call->evaluation, "text cannot contain %s; put the list first",
                                  lt_evaluation_describe(call->evaluation, call->arguments[1]));
    bool is_found = memmem(whole->text.data, whole->text.size, part->text.data, part->text.size);
    return lt_call_give(call, lt_value_boolean(is_found));
}

/* Makes one list of the items of the first `lists` arguments, and then the other arguments themselves. */
static bool gather(struct lt_expression_call *call, size_t lists)
{
    size_t count = call->count - lists;
    for (size_t i = 0; i < lists; i++)
        count += call->arguments[i]->list.count;
    if (!lt_evaluation_has_room(call->evaluation, count * sizeof(const struct lt_value *)))
        return false;
    struct lt_value *all = lt_list_new(call->arena);
    for (size_t i = 0; i < lists; i++)
        for (size_t j = 0; j < call->arguments[i]->list.count; j++)
            lt_list_add(call->arena, all, call->arguments[i]->list.items[j]);
    for (size_t i = lists; i < call->count; i++)
        lt_list_add(call->arena, all, call->arguments[i]);
    return lt_call_give(call, all);
}

static const struct lt_type *infer_gathered(const struct lt_typed_call *call, size_t lists)
{
    const struct lt_type *item = lt_type_item(call->types[0]);
    for (size_t i = 1; i < call->count; i++)
        item = lt_type_unite(call->arena, item, i < lists ? lt_type_item(call->types[i]) : call->types[i]);
    return lt_type_list_of(call->arena, item);
}

static bool run_append(struct lt_expression_call *call)
{
    return gather(call, 1);
}

static const struct lt_type *infer_append(const struct lt_typed_call *call)
{
    return infer_gathered(call, 1);
}

static bool run_concat(struct lt_expression_call *call)
{
    return gather(call, call->count);
}

static const struct lt_type *infer_concat(const struct lt_typed_call *call)
{
    return infer_gathered(call, call->count);
}

static bool run_range(struct lt_expression_call *call)
{
    const size_t item_size = sizeof(struct lt_value) + sizeof(const struct lt_value *);
    int64_t from = call->arguments[0]->integer;
    int64_t to = call->arguments[1]->integer;
    if (to < from)
        return lt_call_give(call, &lt_empty_list);
    uint64_t span = (uint64_t)to - (uint64_t)from;
    size_t size = span < SIZE_MAX / item_size ? (span + 1) * item_size : SIZE_MAX;
    struct lt_value *list = lt_list_new(call->arena);
    for (uint64_t i = 0; i <= span; i++) {
        if (!lt_evaluation_has_room(call->evaluation, size))
            return false;
        lt_list_add(call->arena, list, lt_value_long(call->arena, from + (int64_t)i));
    }
    return lt_call_give(call, list);
}

static bool run_keys(struct lt_expression_call *call)
{
    const struct lt_value *record = call->arguments[0];
    struct lt_value *keys = lt_list_new(call->arena);
    for (size_t i = 0; i < record->record.count; i++)
        lt_list_add(call->arena, keys,
                    lt_value_text(call->arena, LT_STRING, lt_text_of(record->record.members[i].name)));
    return lt_call_give(call, keys);
}

const struct lt_type *lt_infer_list_of_result(const struct lt_typed_call *call)
{
    return lt_type_list_of(call->arena, lt_type_builtin(call->function->result));
}

const struct lt_function lt_list_functions[] = {
    {"count", 1, 1, {LT_TAKES_LIST_OR_NULL}, LT_TYPE_LONG, run_count},
    {"sum", 1, 1, {LT_TAKES_LIST}, LT_TYPE_ANY, run_sum, infer_sum},
    {"avg", 1, 1, {LT_TAKES_LIST}, LT_TYPE_ANY, run_average, infer_average},
    {"min", 1, 1, {LT_TAKES_LIST}, LT_TYPE_ANY, run_extreme, infer_extreme, LT_OP_LESS},
    {"max", 1, 1, {LT_TAKES_LIST}, LT_TYPE_ANY, run_extreme, infer_extreme, LT_OP_GREATER},
    {"first", 1, 1, {LT_TAKES_LIST}, LT_TYPE_ANY, run_end, infer_item, FIRST},
    {"last", 1, 1, {LT_TAKES_LIST}, LT_TYPE_ANY, run_end, infer_item, LAST},
    {"contains", 2, 2, {LT_TAKES_LIST_OR_TEXT, LT_TAKES_VALUE}, LT_TYPE_BOOLEAN, run_contains},
    {"append",
     2,
     LT_MANY,
     {LT_TAKES_LIST, LT_TAKES_VALUE_OR_NULL, LT_TAKES_VALUE_OR_NULL},
     LT_TYPE_ANY,
     run_append,
     infer_append},
    {"concat", 2, LT_MANY, {LT_TAKES_LIST, LT_TAKES_LIST, LT_TAKES_LIST}, LT_TYPE_ANY, run_concat, infer_concat},
    {"range", 2, 2, {LT_TAKES_LONG, LT_TAKES_LONG}, LT_TYPE_LONG, run_range, lt_infer_list_of_result},
    {"keys", 1, 1, {LT_TAKES_RECORD}, LT_TYPE_STRING, run_keys, lt_infer_list_of_result},
    {0},
};
