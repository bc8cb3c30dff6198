/* The shell: one Duktape heap on the main thread. What scripts see is written in JavaScript (js/), over a few functions
 * in C (natives/). A process has one shell, since signals are the process's. */
#ifndef LT_CLI_SHELL_SHELL_H
#define LT_CLI_SHELL_SHELL_H

#include <duktape.h>

#include "base/link.h"
#include "cli/command.h"
#include "client/request.h"

/* Of a script, a file or a reply that is read whole, and a line. */
#define LT_SHELL_LARGEST (INT64_C(64) << 20)

/* Its user sets the first group. */
struct lt_shell {
    const struct lt_invocation *invocation;
    const struct lt_value *settings; /* native.settings() */
    struct lt_access access;         /* the login and the TLS of the options */
    struct lt_blocking *client;

    duk_context *context;
    struct lt_limits limits;
    struct lt_link handles;
    int64_t handle_count;
};

enum lt_shell_manner {
    LT_SHELL_SHOWS = 1,     /* prints the last value */
    LT_SHELL_MAY_GO_ON = 2, /* an unfinished statement is no mistake */
};

enum lt_shell_outcome {
    LT_SHELL_DONE,
    LT_SHELL_UNFINISHED,
    LT_SHELL_FAILED, /* and has said why */
    LT_SHELL_INTERRUPTED,
    LT_SHELL_EXITING,
};

/* engine.c */

/* False after it has said why. It must be closed all the same. */
bool lt_shell_open(struct lt_shell *shell);

/* Runs what the modules have left for the end, and frees all. */
void lt_shell_close(struct lt_shell *shell);

enum lt_shell_outcome lt_shell_run(struct lt_shell *shell, const char *file, struct lt_text source, unsigned manner);

/* Calls a function that a module exports, with a string or with NULL for none. The result is NULL if it throws. */
const struct lt_value *lt_shell_ask(struct lt_shell *shell, struct lt_arena *arena, const char *module,
                                    const char *function, const char *argument);

/* Pushes the script as a function, or throws. */
void lt_shell_compile(duk_context *context, struct lt_arena *arena, const char *file, struct lt_text source);

struct lt_shell *lt_shell_of(duk_context *context);

/* stopping.c: Ctrl-C ends a statement; exit(), SIGTERM and SIGHUP end the shell. */

void lt_shell_heed_signals(void);
bool lt_shell_is_stopping(void);
void lt_shell_exit(int status);

/* Lets scripts run again. Returns LT_SHELL_DONE if nothing had stopped them. */
enum lt_shell_outcome lt_shell_resume(void);

/* That which was asked for, or else `usual`. */
int lt_shell_exit_status(int usual);

/* Whether `descriptor` got ready before a stop, and before `deadline` on the steady clock. A negative one never does.
 */
bool lt_shell_await(int descriptor, short events, int64_t deadline);

/* editor.c */

/* Prompts until the input ends or the shell exits. False, with the invocation's error set, if it cannot. */
bool lt_shell_converse(struct lt_shell *shell);

/* The folder of the history and the nodes, or NULL where there is no home (command.c). */
const char *lt_shell_state_folder(struct lt_arena *arena);

#endif
