/* `set`. All of its values are computed before any name changes. */
#include "workflow/run/frame.h"

static void read_step(struct lt_reading *reading, const struct lt_node *node, struct lt_step *step)
{
    const struct lt_node *names = lt_read_required(reading->reader, node, "set");
    if (!lt_read_mapping(reading->reader, names))
        return;
    struct lt_formula *values = lt_formula_read_fields(reading, node, "set", lt_type_builtin(LT_TYPE_ANY), NULL);
    step->settings = values;
    for (size_t i = 0; i < values->count; i++) {
        const struct lt_node *key = names->children[i]->key;
        const struct lt_formula *value = values->parts[i];
        struct lt_made_name made = {value->name, key->place,
                                    lt_formula_reads(value, value->name) ? LT_BY_UPDATE : LT_BY_SET};
        if (lt_read_identifier(reading->reader, key))
            lt_reading_make(reading, made, value->type, value->is_sensitive && value->kind < LT_FORMULA_LIST);
        if (value->unset_name)
            lt_name_flow_declare(reading->arena, &reading->flow,
                                 (struct lt_field){value->name, value->type, .is_sensitive = value->is_sensitive},
                                 true);
    }
    step->makes = values->count == 1 ? values->parts[0]->name : NULL;
}

static enum lt_progress advance(struct lt_frame *frame)
{
    const struct lt_formula *formula = frame->step->settings;
    const struct lt_value *values;
    if (!lt_frame_evaluate(frame, formula, NULL, &values))
        return LT_STEP_FAILS;
    for (size_t i = 0; i < formula->count; i++)
        if (!lt_frame_assign(frame, formula->parts[i]->name, lt_record_get(values, formula->parts[i]->name)))
            return LT_STEP_FAILS;
    lt_frame_trace(frame, NULL, values, NULL);
    return LT_STEP_DONE;
}

const struct lt_step_kind lt_set_step = {.name = "set", .read = read_step, .advance = advance};
