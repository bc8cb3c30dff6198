/* Infers an expression's type, and reports what can never work. What only a value can tell is left to the evaluator. */
#include "base/expression/functions.h"
#include "base/scalar.h"

struct checker {
    const struct lt_inspection *inspection;
    struct lt_arena *arena;
    size_t mistakes;
};

/* An operand with its type. */
struct operand {
    const struct lt_expression *node;
    const struct lt_type *type;
};

static const struct lt_type *any(void)
{
    return lt_type_builtin(LT_TYPE_ANY);
}

/* Returns `any`, of which nothing further is reported. */
LT_PRINTF(3, 4)
static const struct lt_type *report(struct checker *checker, const struct lt_expression *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *mistake = lt_arena_vformat(checker->arena, format, arguments);
    va_end(arguments);
    checker->inspection->report(checker->inspection->reporter, node->offset, mistake);
    checker->mistakes++;
    return any();
}

static const struct lt_value *literal_string(struct operand operand)
{
    const struct lt_value *literal = lt_expression_literal(operand.node);
    return literal && literal->kind == LT_STRING ? literal : NULL;
}

/* A literal string as itself, and anything else by its type. */
static const char *describe(const struct checker *checker, struct operand operand)
{
    const struct lt_value *string = literal_string(operand);
    return string ? lt_value_describe(checker->arena, string) : lt_type_name(checker->arena, operand.type);
}

/* The kinds that an operand has, or that a comparison or arithmetic may read it as. */
static unsigned readings(const struct checker *checker, struct operand operand)
{
    unsigned kinds = lt_type_kinds(operand.type);
    const struct lt_value *string = literal_string(operand);
    if (kinds == LT_KIND(LT_STRING) && !string)
        return LT_SCALAR_KINDS & ~LT_KIND(LT_XML);
    if (string) {
        kinds |= lt_as_number(checker->arena, string) ? LT_NUMBER_KINDS : 0;
        kinds |= lt_as_moment(checker->arena, string) ? LT_MOMENT_KINDS : 0;
        kinds |= lt_scalar_parse(checker->arena, LT_BOOLEAN, string->text) ? LT_KIND(LT_BOOLEAN) : 0;
        kinds |= lt_scalar_parse(checker->arena, LT_BYTES, string->text) ? LT_KIND(LT_BYTES) : 0;
    }
    return kinds | (kinds & LT_NUMBER_KINDS ? LT_NUMBER_KINDS : 0) | (kinds & LT_MOMENT_KINDS ? LT_MOMENT_KINDS : 0);
}

static const struct lt_type *check_variable(struct checker *checker, const struct lt_expression *node)
{
    struct lt_nearest nearest = {.wanted = node->name};
    for (const struct lt_type_scope *scope = checker->inspection->scope; scope; scope = scope->outer) {
        const struct lt_field *field = lt_type_field(scope->variables, node->name);
        if (field)
            return field->type;
    }
    if (!checker->inspection->unknown_name)
        return any();
    for (const struct lt_type_scope *scope = checker->inspection->scope; scope; scope = scope->outer)
        for (size_t i = 0; i < scope->variables->field_count; i++)
            lt_nearest_offer(&nearest, scope->variables->fields[i].name);
    return report(checker, node, "$%s %s%s", node->name, checker->inspection->unknown_name,
                  lt_nearest_hint(checker->arena, &nearest));
}

/* The owner in a path, for a message: `$order.lines (list of Line)`, or its type alone when it has no plain name. */
static const char *describe_owner(const struct checker *checker, const struct lt_expression *owner,
                                  const struct lt_type *type)
{
    const char *path = "";
    for (; owner->operation == LT_OP_MEMBER && lt_is_identifier(owner->name); owner = owner->operands[0])
        path = lt_arena_format(checker->arena, ".%s%s", owner->name, path);
    const char *type_name = lt_type_name(checker->arena, type);
    if (owner->operation != LT_OP_VARIABLE)
        return type_name;
    if (type->kind == LT_TYPE_RECORD && !type->name)
        return lt_arena_format(checker->arena, "$%s%s", owner->name, path);
    return lt_arena_format(checker->arena, "$%s%s (%s)", owner->name, path, type_name);
}

/* `part` is the type of the owner, or of the items that the member projects over. NULL after a mistake. */
static const struct lt_type *member_type(struct checker *checker, const struct lt_expression *node,
                                         const struct lt_type *owner, const struct lt_type *part)
{
    if (part->kind == LT_TYPE_ANY)
        return any();
    if (part->kind == LT_TYPE_LIST || part->kind == LT_TYPE_OPTIONAL) {
        const struct lt_type *inner = member_type(checker, node, owner, part->item);
        if (!inner)
            return NULL;
        return part->kind == LT_TYPE_LIST ? lt_type_list_of(checker->arena, inner)
                                          : lt_type_maybe(checker->arena, inner);
    }
    const struct lt_field *field = lt_type_field(part, node->name);
    if (field)
        return field->type;
    const char *hint = "; only records have fields";
    if (part->kind == LT_TYPE_RECORD)
        hint = lt_type_field_hint(checker->arena, part, node->name);
    else if (part->kind == LT_TYPE_XML)
        hint = "; read xml with xpath()";
    report(checker, node, "%s has no field %s%s", describe_owner(checker, node->operands[0], owner),
           lt_quote(checker->arena, lt_text_of(node->name)), hint);
    return NULL;
}

static const struct lt_type *check_member(struct checker *checker, const struct lt_expression *node,
                                          const struct lt_type *owner)
{
    const struct lt_type *type = member_type(checker, node, owner, owner);
    return type ? type : any();
}

static const struct lt_type *check_index(struct checker *checker, const struct lt_expression *node,
                                         struct operand owner, struct operand index)
{
    unsigned kinds = lt_type_kinds(owner.type);
    if (!(kinds & LT_CONTAINER_KINDS))
        return report(checker, node, "%s has no items; only lists and records take an index",
                      describe_owner(checker, owner.node, owner.type));
    if (kinds == LT_KIND(LT_LIST) && !(readings(checker, index) & LT_NUMBER_KINDS))
        return report(checker, node, "the index of a list is a whole number, found %s", describe(checker, index));
    if (kinds == LT_KIND(LT_RECORD) && !(lt_type_kinds(index.type) & LT_KIND(LT_STRING)))
        return report(checker, node, "the index of a record is text, found %s", describe(checker, index));
    return lt_type_maybe(checker->arena, lt_type_item(owner.type));
}

static const struct lt_type *check_call(struct checker *checker, const struct lt_expression *node,
                                        const struct lt_type *const *types)
{
    struct lt_error error = {.arena = checker->arena};
    struct lt_typed_call call = {
        node->function, checker->inspection->environment, checker->arena, node->operands, types, node->count,
        &error,         checker->inspection->work};
    const struct lt_type *type = lt_function_check(&call);
    return type ? type : report(checker, node, "%s", error.reason);
}

static struct operand operand_at(const struct lt_expression *node, const struct lt_type *const *types, size_t index)
{
    return (struct operand){node->operands[index], types[index]};
}

static void check_condition(struct checker *checker, const struct lt_expression *node, struct operand condition)
{
    if (!(readings(checker, condition) & LT_KIND(LT_BOOLEAN)))
        report(checker, condition.node, "%s needs a condition, found %s; compare it with something",
               lt_operation_name(node->operation), describe(checker, condition));
}

static const struct lt_type *check_case(struct checker *checker, const struct lt_expression *node,
                                        const struct lt_type *const *types)
{
    const struct lt_type *type = types[node->count - 1];
    for (size_t i = 0; i + 1 < node->count; i += 2) {
        check_condition(checker, node, operand_at(node, types, i));
        type = lt_type_unite(checker->arena, type, types[i + 1]);
    }
    return type;
}

static const struct lt_type *arithmetic_type(enum lt_tree_operation operation, const struct lt_type *left,
                                             const struct lt_type *right)
{
    if (left->kind == LT_TYPE_ANY || right->kind == LT_TYPE_ANY)
        return any();
    bool has_decimal = left->kind == LT_TYPE_DECIMAL || right->kind == LT_TYPE_DECIMAL;
    /* Beside a decimal, a double that came from JSON stays exact and any other does not. */
    if (left->kind == LT_TYPE_DOUBLE || right->kind == LT_TYPE_DOUBLE)
        return lt_type_builtin(has_decimal ? LT_TYPE_ANY : LT_TYPE_DOUBLE);
    return lt_type_builtin(has_decimal || operation == LT_OP_DIVIDE ? LT_TYPE_DECIMAL : LT_TYPE_LONG);
}

static const struct lt_type *check_arithmetic(struct checker *checker, const struct lt_expression *node,
                                              const struct lt_type *const *types)
{
    for (size_t i = 0; i < node->count; i++) {
        struct operand operand = operand_at(node, types, i);
        if (!(readings(checker, operand) & LT_NUMBER_KINDS))
            return report(checker, node, "%s needs a number, found %s%s", lt_operation_name(node->operation),
                          describe(checker, operand),
                          lt_arithmetic_advice(node->operation, lt_type_kinds(operand.type)));
    }
    return arithmetic_type(node->operation, lt_type_as_number(types[0]), lt_type_as_number(types[node->count - 1]));
}

static const struct lt_type *check_join(struct checker *checker, const struct lt_expression *node,
                                        const struct lt_type *const *types)
{
    for (size_t i = 0; i < node->count; i++)
        if (!(lt_type_kinds(types[i]) & LT_SCALAR_KINDS))
            return report(checker, node, "|| needs a scalar, found %s; use join(), concat() or to_json()",
                          lt_type_name(checker->arena, types[i]));
    return lt_type_builtin(LT_TYPE_STRING);
}

static bool check_comparable(struct checker *checker, const struct lt_expression *node, struct operand left,
                             struct operand right)
{
    enum lt_tree_operation operation = node->operation;
    const char *name = lt_operation_name(operation);
    bool is_equality = operation == LT_OP_EQUAL || operation == LT_OP_UNEQUAL;
    bool needs_order = !is_equality && operation != LT_OP_IN && operation != LT_OP_IN_LIST;
    unsigned shared = readings(checker, left) & readings(checker, right);
    if (is_equality && (lt_expression_literal(left.node) == &lt_null || lt_expression_literal(right.node) == &lt_null))
        report(checker, node, "%s NULL is never true; write IS %sNULL", name, operation == LT_OP_EQUAL ? "" : "NOT ");
    else if (!shared)
        report(checker, node, "%s cannot compare %s with %s", name, describe(checker, left), describe(checker, right));
    else if (needs_order && !(shared & LT_SCALAR_KINDS))
        report(checker, node, "%s cannot order lists or records; only = and <> compare them", name);
    else
        return true;
    return false;
}

/* Holds the first operand against each of the others. */
static void check_comparison(struct checker *checker, const struct lt_expression *node,
                             const struct lt_type *const *types)
{
    for (size_t i = 1; i < node->count; i++)
        if (!check_comparable(checker, node, operand_at(node, types, 0), operand_at(node, types, i)))
            return;
}

static void check_in_list(struct checker *checker, const struct lt_expression *node, struct operand subject,
                          struct operand list)
{
    if (lt_type_kinds(list.type) & LT_KIND(LT_LIST))
        check_comparable(checker, node, subject, (struct operand){list.node, lt_type_item(list.type)});
    else
        report(checker, node, "IN needs a list, or values in parentheses, found %s", describe(checker, list));
}

static void check_like(struct checker *checker, const struct lt_expression *node, const struct lt_type *const *types)
{
    for (size_t i = 0; i < node->count; i++) {
        if (!(lt_type_kinds(types[i]) & LT_KIND(LT_STRING))) {
            report(checker, node, "LIKE needs text, found %s; convert it with string()",
                   lt_type_name(checker->arena, types[i]));
            return;
        }
    }
    const struct lt_value *pattern = literal_string(operand_at(node, types, 1));
    const struct lt_value *escape = node->count > 2 ? literal_string(operand_at(node, types, 2)) : NULL;
    struct lt_error error = {.arena = checker->arena};
    if (escape && !lt_like_validate(pattern ? pattern->text : LT_TEXT(""), &escape->text, &error))
        report(checker, node, "%s", error.reason);
}

/* The type of an operator that is null when an operand is, leaving that aside. */
static const struct lt_type *check_operator(struct checker *checker, const struct lt_expression *node,
                                            const struct lt_type *const *types)
{
    switch (node->operation) {
    case LT_OP_NEGATE:
    case LT_OP_ADD:
    case LT_OP_SUBTRACT:
    case LT_OP_MULTIPLY:
    case LT_OP_DIVIDE:
    case LT_OP_REMAINDER:
        return check_arithmetic(checker, node, types);
    case LT_OP_JOIN:
        return check_join(checker, node, types);
    case LT_OP_NOT:
    case LT_OP_AND:
    case LT_OP_OR:
        for (size_t i = 0; i < node->count; i++)
            check_condition(checker, node, operand_at(node, types, i));
        break;
    case LT_OP_LIKE:
        check_like(checker, node, types);
        break;
    case LT_OP_IN_LIST:
        check_in_list(checker, node, operand_at(node, types, 0), operand_at(node, types, 1));
        break;
    default:
        check_comparison(checker, node, types);
    }
    return lt_type_builtin(LT_TYPE_BOOLEAN);
}

static const struct lt_type *check_node(struct checker *checker, const struct lt_expression *node,
                                        const struct lt_type *const *types)
{
    switch (node->operation) {
    case LT_OP_LITERAL:
        return node->literal->kind == LT_NULL ? lt_type_null() : lt_type_of_kind(node->literal->kind);
    case LT_OP_VARIABLE:
        return check_variable(checker, node);
    case LT_OP_MEMBER:
        return check_member(checker, node, types[0]);
    case LT_OP_INDEX:
        return check_index(checker, node, operand_at(node, types, 0), operand_at(node, types, 1));
    case LT_OP_CALL:
        return check_call(checker, node, types);
    case LT_OP_CASE:
        return check_case(checker, node, types);
    case LT_OP_IS_NULL:
        return lt_type_builtin(LT_TYPE_BOOLEAN);
    default:
        break;
    }
    const struct lt_type *type = check_operator(checker, node, types);
    for (size_t i = 0; i < node->count; i++)
        if (types[i]->kind == LT_TYPE_OPTIONAL)
            return lt_type_maybe(checker->arena, type);
    return type;
}

static const struct lt_type *check(struct checker *checker, const struct lt_expression *node)
{
    size_t earlier_mistakes = checker->mistakes;
    const struct lt_type **types = LT_NEW_ARRAY(checker->arena, const struct lt_type *, node->count);
    for (size_t i = 0; i < node->count; i++)
        types[i] = check(checker, node->operands[i]);
    const struct lt_type *type = check_node(checker, node, types);
    return checker->mistakes > earlier_mistakes ? any() : type;
}

const struct lt_type *lt_expression_check(const struct lt_expression *expression,
                                          const struct lt_inspection *inspection)
{
    struct checker checker = {.inspection = inspection, .arena = inspection->arena};
    return check(&checker, expression);
}
