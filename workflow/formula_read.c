#include "base/buffer.h"
#include "base/config/slips.h"
#include "base/config/types.h"
#include "base/convert.h"
#include "base/scalar.h"
#include "workflow/formula.h"

static struct lt_formula *new_formula(struct lt_reading *reading, enum lt_formula_kind kind, struct lt_place place)
{
    struct lt_formula *formula = LT_NEW(reading->arena, struct lt_formula);
    *formula = (struct lt_formula){kind, place, .type = lt_type_builtin(LT_TYPE_ANY), .literal = &lt_null};
    return formula;
}

static struct lt_formula *new_literal(struct lt_reading *reading, struct lt_place place, const struct lt_value *value)
{
    struct lt_formula *formula = new_formula(reading, LT_FORMULA_LITERAL, place);
    formula->literal = value;
    formula->type = lt_type_of_kind(value->kind);
    return formula;
}

static void add_part(struct lt_reading *reading, struct lt_formula *whole, struct lt_formula *part)
{
    *LT_PUSH(reading->arena, whole->parts, whole->count) = part;
    whole->reads_step |= part->reads_step;
    whole->is_sensitive |= part->is_sensitive;
}

/* Copies of whole records, and what lies deeper, are found at run time by their values. */
static bool reads_secret(const struct lt_expression *expression, const struct lt_type *names)
{
    for (size_t i = 0; i < names->field_count; i++) {
        const struct lt_field *name = &names->fields[i];
        const struct lt_type *type = lt_type_required(name->type);
        if (name->is_sensitive && lt_expression_reads(expression, name->name, NULL))
            return true;
        for (size_t j = 0; j < type->field_count; j++)
            if (type->fields[j].is_sensitive && lt_expression_reads(expression, name->name, type->fields[j].name))
                return true;
    }
    return false;
}

/* After `call: crm.customer` the outputs are $customer, and people try $crm. */
static const char *explain_unknown(const struct lt_reading *reading, const struct lt_expression *expression)
{
    for (size_t i = reading->made_count; i-- > 0;) {
        const struct lt_made_name *made = &reading->made[i];
        if (made->component && !lt_type_field(reading->flow.names, made->component) &&
            lt_expression_reads(expression, made->component, NULL))
            return lt_arena_format(reading->arena, "%s; the call of %s on line %d makes $%s", reading->unknown_name,
                                   made->component, made->place.line, made->name);
    }
    return reading->unknown_name;
}

static struct lt_formula *new_expression(struct lt_reading *reading, const struct lt_node *node, size_t start,
                                         const struct lt_expression *expression)
{
    const struct lt_type *names = reading->flow.names;
    struct lt_type_scope scope = {&reading->given, names};
    struct lt_formula *formula = new_formula(reading, LT_FORMULA_EXPRESSION, node->place);
    formula->expression = expression;
    formula->type =
        lt_read_expression_type(reading->reader, node, start, expression, &scope, explain_unknown(reading, expression));
    *LT_PUSH(reading->arena, reading->uses, reading->use_count) =
        (struct lt_expression_use){expression, reading->made_count};
    formula->reads_step = lt_expression_reads(expression, "step", NULL);
    formula->is_sensitive = reads_secret(expression, names);
    if (!lt_type_field(names, "context"))
        reading->task->reads_context |= lt_expression_reads(expression, "context", NULL);
    if (!lt_type_field(names, "request")) {
        reading->task->reads_request |= lt_expression_reads(expression, "request", NULL);
        reading->task->reads_form |= lt_expression_reads(expression, "request", "form");
    }
    return formula;
}

static const char *unset_name_in(const struct lt_reading *reading, const struct lt_expression *expression)
{
    const struct lt_type *unset = reading->flow.unset;
    for (size_t i = 0; i < unset->field_count; i++)
        if (lt_expression_needs(expression, unset->fields[i].name))
            return unset->fields[i].name;
    return NULL;
}

static struct lt_formula *read_expression(struct lt_reading *reading, const struct lt_node *node)
{
    size_t start = node->text.data[0] == '=';
    struct lt_text source = lt_text_from(node->text, start);
    struct lt_error error = {.arena = reading->arena};
    size_t offset = 0;
    const struct lt_expression *expression = lt_expression_parse(reading->arena, source, &offset, &error);
    if (!expression) {
        lt_mistake(reading->reader, lt_node_place_at(node, start + offset), "%s", error.reason);
        return new_formula(reading, LT_FORMULA_EXPRESSION, node->place);
    }
    struct lt_formula *formula = new_expression(reading, node, start, expression);
    formula->unset_name = unset_name_in(reading, expression);
    return formula;
}

static void end_plain_part(struct lt_reading *reading, struct lt_formula *text, struct lt_buffer *plain)
{
    const struct lt_value *value = lt_value_text(reading->arena, LT_STRING, lt_buffer_finish(plain, reading->arena));
    add_part(reading, text, new_literal(reading, text->place, value));
}

static struct lt_formula *read_text(struct lt_reading *reading, const struct lt_node *node)
{
    struct lt_formula *text = new_formula(reading, LT_FORMULA_TEXT, node->place);
    text->type = lt_type_builtin(LT_TYPE_STRING);
    struct lt_buffer plain = {0};
    for (size_t at = 0; at < node->text.size;) {
        struct lt_text rest = lt_text_from(node->text, at);
        if (!lt_text_starts_with(rest, "${")) {
            lt_warn_of_bare_name(reading->reader, node, at,
                                 &(struct lt_type_scope){&reading->given, reading->flow.names});
            lt_buffer_add_byte(&plain, rest.data[0]);
            at += lt_text_starts_with(rest, "$$") ? 2 : 1;
            continue;
        }
        end_plain_part(reading, text, &plain);
        struct lt_error error = {.arena = reading->arena};
        at += 2;
        const struct lt_expression *expression = lt_expression_parse_braced(reading->arena, node->text, &at, &error);
        if (!expression) {
            lt_mistake(reading->reader, lt_node_place_at(node, at), "%s", error.reason);
            break;
        }
        add_part(reading, text, new_expression(reading, node, 0, expression));
    }
    end_plain_part(reading, text, &plain);
    return text;
}

static struct lt_formula *read_scalar(struct lt_reading *reading, const struct lt_node *node,
                                      const struct lt_type *wanted)
{
    const char *text = node->text.data;
    if (lt_is_expression_text(text))
        return read_expression(reading, node);
    if (strchr(text, '$'))
        return read_text(reading, node);
    const struct lt_value *value = lt_read_literal(reading->reader, node, wanted);
    double real;
    if (reading->wants_doubles && value->kind == LT_DECIMAL && lt_fits_double(value->text.data, &real))
        value = lt_value_double(reading->arena, real);
    return new_literal(reading, node->place, value);
}

static void check_fit(struct lt_reading *reading, const struct lt_node *node, const struct lt_formula *formula,
                      const struct lt_type *wanted)
{
    struct lt_reader *reader = reading->reader;
    struct lt_error error = {.arena = reading->arena};
    const char *name = node->key ? node->key->text.data : "the item";
    if (formula->kind == LT_FORMULA_LITERAL) {
        struct lt_conversion conversion = {reading->arena, &error, reader->environment->limits, LT_FROM_APP};
        const struct lt_value *converted;
        if (!lt_convert(&conversion, wanted, formula->literal, &(struct lt_path){.name = name}, &converted))
            lt_mistake(reader, node->place, "%s", error.reason);
        return;
    }
    enum lt_fit fit = lt_type_fits(formula->type, wanted, &error);
    if (fit == LT_MISFIT)
        lt_mistake(reader, node->place, "%s: %s", name, error.reason);
    else if (fit == LT_FITS_SOME && formula->kind != LT_FORMULA_TEXT)
        lt_warning(reader, node->place, "%s: %s; text that does not convert will fail the step", name, error.reason);
}

static void check_fields(struct lt_reading *reading, struct lt_place place, const struct lt_node *node,
                         const struct lt_type *wanted, const char *what)
{
    for (size_t i = 0; node && i < node->count; i++) {
        const struct lt_node *key = node->children[i]->key;
        if (!lt_type_field(wanted, key->text.data))
            lt_mistake(reading->reader, key->place, "%s is no %s%s", lt_quote(reading->arena, key->text), what,
                       lt_type_field_hint(reading->arena, wanted, key->text.data));
    }
    for (size_t i = 0; i < wanted->field_count; i++)
        if (lt_field_is_required(&wanted->fields[i]) && !lt_node_get(node, wanted->fields[i].name))
            lt_mistake(reading->reader, place, "\"%s\" is missing: it is a required %s", wanted->fields[i].name, what);
}

static struct lt_formula *read_tree(struct lt_reading *reading, const struct lt_node *node,
                                    const struct lt_type *wanted)
{
    bool is_list = node->kind == LT_NODE_SEQUENCE;
    struct lt_formula *tree = new_formula(reading, is_list ? LT_FORMULA_LIST : LT_FORMULA_RECORD, node->place);
    struct lt_type *record = lt_type_record_new(reading->arena);
    const struct lt_type *item = NULL;
    for (size_t i = 0; i < node->count; i++) {
        const struct lt_node *child = node->children[i];
        struct lt_formula *part = lt_formula_read(reading, child, lt_type_wanted_of(wanted, child));
        part->name = is_list ? NULL : child->key->text.data;
        add_part(reading, tree, part);
        if (is_list)
            item = !item || item == part->type ? part->type : lt_type_builtin(LT_TYPE_ANY);
        else
            lt_type_set_field(reading->arena, record, part->name, part->type);
    }
    tree->type = is_list ? lt_type_list_of(reading->arena, item ? item : lt_type_builtin(LT_TYPE_ANY)) : record;
    return tree;
}

struct lt_formula *lt_formula_read(struct lt_reading *reading, const struct lt_node *node, const struct lt_type *wanted)
{
    const struct lt_type *required = wanted ? lt_type_required(wanted) : lt_type_builtin(LT_TYPE_ANY);
    /* Where anything is wanted, {file: PATH} is more likely a record. */
    if (lt_node_is_secret(node) &&
        (lt_type_is_scalar(required) || (required->kind == LT_TYPE_ANY && lt_node_get(node, "env")))) {
        const char *secret = lt_read_string(reading->reader, node, "");
        struct lt_formula *formula = new_literal(reading, node->place, lt_value_string(reading->arena, secret));
        formula->is_sensitive = true;
        return formula;
    }
    if (node->kind == LT_NODE_MAPPING && required->kind == LT_TYPE_RECORD) {
        check_fields(reading, node->place, node, required,
                     lt_arena_format(reading->arena, "field of %s", lt_type_name(reading->arena, required)));
        return read_tree(reading, node, required);
    }
    if (node->kind == LT_NODE_SEQUENCE && required->kind == LT_TYPE_LIST)
        return read_tree(reading, node, required);
    struct lt_formula *formula =
        node->kind == LT_NODE_SCALAR ? read_scalar(reading, node, wanted) : read_tree(reading, node, NULL);
    if (wanted)
        check_fit(reading, node, formula, wanted);
    return formula;
}

struct lt_formula *lt_formula_read_expression(struct lt_reading *reading, const struct lt_node *node,
                                              const struct lt_type *wanted)
{
    if (!node)
        return new_formula(reading, LT_FORMULA_EXPRESSION, reading->task->place);
    if (node->kind != LT_NODE_SCALAR)
        return lt_formula_read(reading, node, wanted);
    if (wanted && !lt_text_trim(node->text).size) {
        lt_mistake(reading->reader, node->place, "expected %s",
                   wanted->kind == LT_TYPE_LIST ? "a list, such as $order.lines" : "a condition, such as $total > 100");
        return new_formula(reading, LT_FORMULA_EXPRESSION, node->place);
    }
    struct lt_formula *formula = read_expression(reading, node);
    if (wanted)
        check_fit(reading, node, formula, wanted);
    return formula;
}

struct lt_formula *lt_formula_read_fields(struct lt_reading *reading, const struct lt_node *parent, const char *key,
                                          const struct lt_type *wanted, const char *what)
{
    const struct lt_node *node = lt_node_get(parent, key);
    bool is_blank = lt_node_is_null(node);
    if (!is_blank && node->kind != LT_NODE_MAPPING)
        return lt_formula_read(reading, node, wanted);
    if (wanted->kind == LT_TYPE_RECORD)
        check_fields(reading, (node ? node : parent)->place, is_blank ? NULL : node, wanted, what);
    return is_blank ? new_formula(reading, LT_FORMULA_RECORD, parent->place) : read_tree(reading, node, wanted);
}
