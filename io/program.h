/* Finds a program's file, names its inputs, and says why it does not start. What these return lives in the arena or the
 * program. */
#ifndef LT_IO_PROGRAM_H
#define LT_IO_PROGRAM_H

#include "base/arena.h"

struct lt_program {
    char **arguments;   /* ends with NULL */
    char **environment; /* likewise; its PATH finds the program */
    const char *folder;
};

#define LT_INPUT_VARIABLES "LATHER_IN_"

/* The name of the variable in which a program gets that input: LATHER_IN_UNIT_PRICE for unit-price. */
const char *lt_program_input_variable(struct lt_arena *arena, const char *input);

/* Why the program would not start, as far as its file shows; or NULL. */
const char *lt_program_obstacle(struct lt_arena *arena, const struct lt_program *program);

/* Its path as seen from its folder, or NULL. */
const char *lt_program_find(struct lt_arena *arena, const struct lt_program *program);
/* Words for the errno with which it failed to start. `path` is what lt_program_find() gave. */
const char *lt_program_explain(struct lt_arena *arena, const struct lt_program *program, int failure, const char *path);

#endif
