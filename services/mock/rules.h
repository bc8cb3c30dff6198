/* What a `mock:` says of each operation: canned replies and faults. They live in the app's arena. */
#ifndef LT_SERVICES_MOCK_RULES_H
#define LT_SERVICES_MOCK_RULES_H

#include "services/backend.h"
#include "workflow/formula.h"

/* Each formula may be NULL. */
struct lt_mock_rule {
    const struct lt_formula *condition;
    const struct lt_formula *reply;
    const char *code; /* of a fault; NULL for a reply */
    const struct lt_formula *reason;
    const struct lt_declared_fault *fault; /* that the code names, or NULL */
    const struct lt_formula *detail;
    int64_t delay;
};

struct lt_mock_rules {
    const struct lt_contract_operation *operation;
    const struct lt_type *answer; /* the type of its reply */
    struct lt_mock_rule *rules;
    size_t count;
};

struct lt_mock {
    struct lt_mock_rules *operations; /* those that have rules */
    size_t count;
};

/* It fits lt_backend_kind. */
void *lt_mock_read(struct lt_reader *reader, const struct lt_node *node, const struct lt_service *service,
                   const struct lt_contract_operation *operation);

/* The rule's reply, or its fault's detail, with example values for the required fields that it leaves out. `rule` is
 * NULL for the whole example. NULL on failure (answer.c). */
const struct lt_value *lt_mock_answer(const struct lt_mock_rules *rules, const struct lt_mock_rule *rule,
                                      const struct lt_evaluation *evaluation);

#endif
