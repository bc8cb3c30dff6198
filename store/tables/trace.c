#include "store/jobs.h"
#include "store/tables/operations.h"

static void record_step(struct lt_database *database, const struct lt_stored_step *step)
{
    LT_EXECUTE(database,
               "INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (job, step, iteration) DO UPDATE"
               " SET (sequence, label, attempts, started_at, ended_at, fault, inputs, outputs) ="
               " (?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)",
               INTEGER(lt_tables_job(database, step->job)), TEXT(step->step), TEXT(step->iteration),
               INTEGER(step->sequence), TEXT(step->label), INTEGER(step->attempts), INTEGER(step->started_at),
               INTEGER(step->ended_at), BLOB(step->fault), BLOB(step->inputs), BLOB(step->outputs));
}

static void list_steps(struct lt_database *database, struct lt_step_list *list)
{
    /* The inner query sorts row ids, so that the sorter never holds the steps' data. */
    struct lt_rows *rows = LT_SCAN(database,
                                   "SELECT steps.* FROM (SELECT rowid AS chosen FROM steps"
                                   "  WHERE job = (SELECT number FROM jobs WHERE id = ?) AND sequence > ?"
                                   "  ORDER BY sequence LIMIT ?) AS page CROSS JOIN steps ON steps.rowid = chosen",
                                   TEXT(list->id), INTEGER(list->after), INTEGER(list->most + 1));
    size_t bytes = 0;
    list->count = 0;
    while ((list->has_more = lt_database_next(database, rows)) && list->count < list->most &&
           bytes < list->most_bytes) {
        struct lt_stored_step *step = LT_PUSH(database->arena, list->steps, list->count);
        *step = (struct lt_stored_step){
            .job = lt_column_integer(rows, 0),
            .step = lt_column_string(database, rows, 1),
            .iteration = lt_column_string(database, rows, 2),
            .sequence = lt_column_integer(rows, 3),
            .label = lt_column_string(database, rows, 4),
            .attempts = lt_column_integer(rows, 5),
            .started_at = lt_column_integer(rows, 6),
            .ended_at = lt_column_integer(rows, 7),
            .fault = lt_column_bytes(database, rows, 8),
            .inputs = lt_column_bytes(database, rows, 9),
            .outputs = lt_column_bytes(database, rows, 10),
        };
        bytes += step->inputs.size + step->outputs.size;
    }
}

static void change_variables(struct lt_database *database, const struct lt_variable_set *set)
{
    const struct lt_stored_variable *variable = &set->variable;
    if (set->operation.kind == LT_SCOPE_DROP)
        LT_EXECUTE(database, "DELETE FROM variables WHERE job = ? AND scope = ?",
                   INTEGER(lt_tables_job(database, set->job)), INTEGER(variable->scope));
    else
        LT_EXECUTE(database,
                   "INSERT INTO variables VALUES (?, ?, ?, ?4) ON CONFLICT (job, scope, name) DO UPDATE SET value = ?4",
                   INTEGER(lt_tables_job(database, set->job)), INTEGER(variable->scope), TEXT(variable->name),
                   BLOB(variable->value));
}

bool lt_tables_trace_operation(struct lt_database *database, struct lt_operation *operation)
{
    if (operation->kind == LT_STEP_RECORD)
        record_step(database, &((struct lt_step_record *)operation)->step);
    else if (operation->kind == LT_STEP_LIST)
        list_steps(database, (struct lt_step_list *)operation);
    else
        change_variables(database, (struct lt_variable_set *)operation);
    return true;
}
