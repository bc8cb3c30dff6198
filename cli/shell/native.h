/* The functions that the shell's modules have from C, as `require('./native')`; js/native.d.ts describes each.
 * Duktape throws by a jump, so whatever a function holds meanwhile belongs to its call's arena. */
#ifndef LT_CLI_SHELL_NATIVE_H
#define LT_CLI_SHELL_NATIVE_H

#include "base/type.h"
#include "cli/shell/shell.h"

struct lt_native_call {
    struct lt_shell *shell;
    duk_context *context;
    struct lt_arena *arena;
    struct lt_error *error;
    const struct lt_value *result; /* if it is NULL, what the function has pushed, or else undefined */
    struct lt_value *particulars;  /* further members for the Error of a failure */
};

struct lt_native {
    const char *name;
    int argument_count;
    bool (*run)(struct lt_native_call *call); /* false throws the call's error, with its code and its reason */
};

/* Each ends with one that has no name. */
extern const struct lt_native lt_connection_natives[];
extern const struct lt_native lt_data_natives[];
extern const struct lt_native lt_database_natives[];
extern const struct lt_native lt_feed_natives[];
extern const struct lt_native lt_file_natives[];
extern const struct lt_native lt_http_natives[];
extern const struct lt_native lt_program_natives[];
extern const struct lt_native lt_service_natives[];
extern const struct lt_native lt_session_natives[];

/* Pushes an object that has them all. */
void lt_natives_push(duk_context *context);

/* These read an argument, and throw where it is not what they want. */

/* NULL for undefined. `wanted` may be NULL. */
const struct lt_value *lt_native_value(struct lt_native_call *call, int index, const struct lt_type *wanted);
const char *lt_native_string(struct lt_native_call *call, int index);

/* A string's UTF-8, or a buffer's bytes; they end with a NUL. */
struct lt_text lt_native_bytes(struct lt_native_call *call, int index);

/* Milliseconds from now, or Infinity, as a time on the steady clock. */
int64_t lt_native_deadline(struct lt_native_call *call, int index);

/* With a `login` of true, the shell's; otherwise that of its `user` and `password`, or its `token`; or none. */
struct lt_access lt_native_access(const struct lt_shell *shell, const struct lt_value *login);

/* As a Uint8Array. */
void lt_native_push_bytes(struct lt_native_call *call, struct lt_text bytes);

/* Fails with errno's text, as "cannot DEED PATH: ...". */
bool lt_native_fail_on(struct lt_native_call *call, const char *deed, const char *path);

/* False with errno set. A descriptor that blocks may overrun the deadline, but not a signal. */
bool lt_native_write(int descriptor, struct lt_text bytes, int64_t deadline);

/* A handle is the number by which modules know something that outlasts a call, such as a connection. It has an arena,
 * which native.close() or the shell's end frees. Making one returns `size` zeroed bytes there, and makes the number the
 * call's result; if the call then fails, it is closed. `kind` is any address that tells one use from another. */
void *lt_handle_new(struct lt_native_call *call, const void *kind, size_t size, struct lt_arena **arena);

/* That which the first argument names; throws if it is closed. Reading an object runs its getters, so where a script
 * can close the handle, that comes first. */
void *lt_handle_find(struct lt_native_call *call, const void *kind);

void lt_handle_close(struct lt_shell *shell, int64_t number);
void lt_handles_close(struct lt_shell *shell);

#endif
