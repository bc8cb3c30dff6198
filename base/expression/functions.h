/* The table of functions. Each functions_*.c file holds the rows of one family, and a new function is a new row. */
#ifndef LT_BASE_EXPRESSION_FUNCTIONS_H
#define LT_BASE_EXPRESSION_FUNCTIONS_H

#include "base/expression/operators.h"

/* What a function takes in one place. The checker holds types against it, and an argument is converted to it before
 * the function runs. A null argument makes the result null without a call, unless the name ends in OR_NULL. */
enum lt_parameter {
    LT_TAKES_VALUE_OR_NULL,
    LT_TAKES_VALUE,
    LT_TAKES_SCALAR,
    LT_TAKES_TEXT,
    LT_TAKES_NUMBER,
    LT_TAKES_LONG,
    LT_TAKES_BOOLEAN,
    LT_TAKES_MOMENT,
    LT_TAKES_BYTES_OR_TEXT,
    LT_TAKES_XML_OR_TEXT,
    LT_TAKES_LIST,
    LT_TAKES_LIST_OR_NULL,
    LT_TAKES_LIST_OR_TEXT,
    LT_TAKES_RECORD,
};

enum {
    LT_PARAMETERS = 3,
    LT_MANY = LT_LONGEST_EXPRESSION,
    LT_PARSING_COST = 12, /* of a byte of XML or JSON */
};

struct lt_expression_call {
    const struct lt_function *function;
    const struct lt_evaluation *evaluation;
    struct lt_arena *arena;
    const struct lt_value *const *arguments; /* none is absent */
    size_t count;
    const struct lt_value *result;
};

/* A call as the checker sees it, with types that suit the parameters. */
struct lt_typed_call {
    const struct lt_function *function;
    const struct lt_environment *environment;
    struct lt_arena *arena;
    const struct lt_expression *const *arguments;
    const struct lt_type *const *types;
    size_t count;
    struct lt_error *error;
    struct lt_allowance *work;
};

struct lt_function {
    const char *name;
    size_t fewest;
    size_t most;
    enum lt_parameter parameters[LT_PARAMETERS]; /* the last stands for all that follow */
    enum lt_type_kind result;
    bool (*run)(struct lt_expression_call *call);

    /* Gives the type where `result` does not say it all, or NULL and an error. May be NULL. */
    const struct lt_type *(*infer)(const struct lt_typed_call *call);

    int variant;         /* tells apart the rows that share `run` */
    bool stops_at_value; /* the arguments after the first that is not null are not evaluated */
};

/* Each family ends with a row that has no name. */
extern const struct lt_function lt_conversion_functions[];
extern const struct lt_function lt_list_functions[];
extern const struct lt_function lt_null_functions[];
extern const struct lt_function lt_number_functions[];
extern const struct lt_function lt_text_functions[];
extern const struct lt_function lt_time_functions[];
extern const struct lt_function lt_xpath_functions[];

/* The row at `index` of the whole table, or NULL past its end. */
const struct lt_function *lt_function_at(size_t index);

/* Finds a name in any case, or returns NULL. */
const struct lt_function *lt_function_find(const char *name);

/* For a message about an unknown function: the nearest name, or nothing. */
const char *lt_function_hint(struct lt_arena *arena, const char *name);

/* "1 argument", "2 or 3 arguments" */
const char *lt_function_arity(struct lt_arena *arena, const struct lt_function *function);

/* Converts `arguments` in place, and runs the function. */
bool lt_function_call(const struct lt_function *function, const struct lt_evaluation *evaluation,
                      const struct lt_value **arguments, size_t count, const struct lt_value **result);

/* The call's type, or NULL and an error. */
const struct lt_type *lt_function_check(const struct lt_typed_call *call);

/* The type rule of a function that gives a list of its row's `result`. */
const struct lt_type *lt_infer_list_of_result(const struct lt_typed_call *call);

/* For type rules: fails unless the items of the first argument can be of one of `kinds`. */
bool lt_check_items(const struct lt_typed_call *call, unsigned kinds, const char *expectation);

/* Sets the result and yields true, for `return lt_call_give(...)`. */
static inline bool lt_call_give(struct lt_expression_call *call, const struct lt_value *result)
{
    call->result = result;
    return true;
}

#endif
