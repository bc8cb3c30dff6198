/* What a stage that is a service calls: a task or a component of the app, or an operation of a WSDL. */
#ifndef LT_FLOWS_TARGET_H
#define LT_FLOWS_TARGET_H

#include "flows/shift.h"

/* It lasts as long as its app. */
struct lt_stage_target {
    const struct lt_task *task; /* one of these two */
    const struct lt_method *method;
    const struct lt_type *inputs;
    const struct lt_type *outputs;
};

bool lt_target_find(const struct lt_app *app, const char *name, struct lt_stage_target *target, struct lt_error *error);

/* Makes a component of the shift's WSDL, which lasts as long as the shift. It blocks. */
bool lt_target_load(struct lt_shift *shift, struct lt_stage_target *target);

/* Whether the shift's layouts and parameters fit it. If not, the shift has the error. */
bool lt_target_check(struct lt_shift *shift, const struct lt_stage_target *target);

/* The inputs of a call: the record, which may be NULL, and the parameters. NULL on failure. */
const struct lt_value *lt_target_inputs(const struct lt_shift *shift, const struct lt_stage_target *target,
                                        const struct lt_value *record, struct lt_error *error);

#endif
