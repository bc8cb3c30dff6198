/* The kind `exec`: a program that speaks JSON on its standard streams, started for each call or kept running. */
#ifndef LT_COMPONENTS_EXEC_EXEC_H
#define LT_COMPONENTS_EXEC_EXEC_H

#include "components/outcome.h"
#include "io/process.h"

enum {
    /* An answer past this size is parsed on the pool. */
    LT_EXEC_LARGE_ANSWER = 64 * 1024
};

/* Starts the component's program. `call` is the one call that it is started for, or NULL for a resident. */
struct lt_process *lt_exec_launch(struct lt_loop *loop, const struct lt_component *component,
                                  const struct lt_call *call, const struct lt_process_events *events, void *owner,
                                  struct lt_error *error);

/* The JSON object that a program printed; otherwise NULL, with the call failed. */
const struct lt_value *lt_exec_read_object(struct lt_call *call, struct lt_text printed);

/* Fails the call, saying how its program ended. */
void lt_exec_fail_ended(struct lt_call *call, int status, int signal);

/* For a component with `files`: lays the inputs out, and then calls `start`. */
void lt_exec_start_with_files(struct lt_call *call, void (*start)(struct lt_call *call));

/* Whether the pool has the call for its files, so that there is no program to cancel. */
bool lt_exec_is_at_files(const struct lt_call *call);

/* What the program is given: the folder of its files, or NULL; and its inputs. */
const char *lt_exec_folder(const struct lt_call *call);
const struct lt_value *lt_exec_inputs(const struct lt_call *call);

/* Takes in the files that the outputs name, and removes the folder, if there is one. It blocks. */
void lt_exec_gather_files(struct lt_call *call);

/* Does that on the pool, and finishes the call. */
void lt_exec_finish(struct lt_call *call);

void lt_one_shot_start(struct lt_call *call);
void lt_one_shot_cancel(struct lt_call *call);

void lt_resident_start(struct lt_call *call);
void lt_resident_cancel(struct lt_call *call);
void lt_residents_shrink(struct lt_component *component, int64_t most);
void lt_residents_close(struct lt_component *component);

#endif
