/* A child program with its three standard streams, on a loop. It starts with no other descriptor and with every signal
 * at its default. It leads a process group, and the whole group is killed when the program is, when it fails, and when
 * this process dies first. */
#ifndef LT_IO_PROCESS_H
#define LT_IO_PROCESS_H

#include "base/error.h"
#include "base/text.h"
#include "io/loop.h"
#include "io/program.h"

struct lt_process;

struct lt_process_events {
    /* Comes after the diagnostics that the program wrote before it. */
    void (*output)(void *owner, struct lt_text bytes);
    void (*diagnostics)(void *owner, struct lt_text bytes);
    /* Comes exactly once, after all that the program wrote. The process is gone when it returns. */
    void (*ended)(void *owner, int status, int signal);
};

/* NULL when the program cannot be started. */
struct lt_process *lt_process_start(struct lt_loop *loop, const struct lt_program *program,
                                    const struct lt_process_events *events, void *owner, struct lt_error *error);

/* Copies `bytes` and sends them as the program reads. A program that does not read them is no error. */
void lt_process_write(struct lt_process *process, struct lt_text bytes);

/* How many of the bytes written the program has not read. */
size_t lt_process_unread(const struct lt_process *process);

/* Closes the program's input once all that was written has been sent. */
void lt_process_end_input(struct lt_process *process);

/* While its output is held nothing of that is read, so the program soon waits; what is left still comes at its end. */
void lt_process_hold_output(struct lt_process *process, bool is_held);

int64_t lt_process_id(const struct lt_process *process);

/* Sends its group SIGTERM. */
void lt_process_terminate(struct lt_process *process);

void lt_process_kill(struct lt_process *process);

/* Ends the input, and kills the program if it is still there after `grace` milliseconds. */
void lt_process_dismiss(struct lt_process *process, int64_t grace);

#endif
