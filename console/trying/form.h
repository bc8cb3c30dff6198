/* The shape of a request, from which a page makes a form. console/web/trial/shape.js has the members. */
#ifndef LT_CONSOLE_TRYING_FORM_H
#define LT_CONSOLE_TRYING_FORM_H

#include "contract/contract.h"
#include "workflow/task.h"

/* Types are listed once and named by their place, so recursion costs nothing. `task` has descriptions, or is NULL. */
const struct lt_value *lt_form_of(struct lt_arena *arena, const struct lt_bound_message *message,
                                  const struct lt_task *task);

/* The value with its numbers as strings, of which JavaScript loses no digit. */
const struct lt_value *lt_form_value(struct lt_arena *arena, const struct lt_value *value);

#endif
