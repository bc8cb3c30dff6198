/* What stands under `with`, `set` and `result`: a tree of literals, expressions and text with `${...}` in it. A formula
 * lives in its app's arena. Reading one reports its mistakes, and always returns a formula. */
#ifndef LT_WORKFLOW_FORMULA_H
#define LT_WORKFLOW_FORMULA_H

#include "workflow/reading.h"

enum lt_formula_kind {
    LT_FORMULA_LITERAL,
    LT_FORMULA_EXPRESSION,
    LT_FORMULA_TEXT,
    LT_FORMULA_LIST,
    LT_FORMULA_RECORD,
};

struct lt_formula {
    enum lt_formula_kind kind;
    struct lt_place place;
    const char *name; /* of a record's member */
    const struct lt_type *type;
    const struct lt_value *literal;
    const struct lt_expression *expression;
    struct lt_formula **parts;
    size_t count;
    const char *unset_name; /* it is null without this name, which some path leaves unset; or NULL */
    bool reads_step;
    bool is_sensitive; /* it reads a sensitive field */
};

/* Whether a scalar is one expression as a whole, and no literal with `${...}` or `$$` in it. */
static inline bool lt_is_expression_text(const char *text)
{
    return text[0] == '=' || (text[0] == '$' && text[1] != '{' && text[1] != '$');
}

/* `wanted` is the type that the value will be converted to, or NULL. A record that is left blank is an empty one. */
struct lt_formula *lt_formula_read(struct lt_reading *reading, const struct lt_node *node,
                                   const struct lt_type *wanted);

/* Reads a scalar that is an expression whatever it starts with. */
struct lt_formula *lt_formula_read_expression(struct lt_reading *reading, const struct lt_node *node,
                                              const struct lt_type *wanted);

/* Reads the mapping under `key` as the fields of `wanted`, each of which is a `what`: "input of price". */
struct lt_formula *lt_formula_read_fields(struct lt_reading *reading, const struct lt_node *parent, const char *key,
                                          const struct lt_type *wanted, const char *what);

bool lt_formula_reads(const struct lt_formula *formula, const char *name);

/* Sets `*result`, which is NULL for a value that is absent. */
bool lt_formula_evaluate(const struct lt_formula *formula, const struct lt_evaluation *evaluation,
                         const struct lt_value **result);

/* Evaluates, and converts to `type`. */
bool lt_formula_evaluate_as(const struct lt_formula *formula, const struct lt_type *type,
                            const struct lt_evaluation *evaluation, const struct lt_value **result);

/* Rewords the error of a sensitive formula, for it may show the value that caused it. */
void lt_formula_fail_discreetly(const struct lt_formula *formula, struct lt_error *error);

#endif
