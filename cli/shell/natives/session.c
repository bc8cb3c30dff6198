/* What a script has of its own process: output, settings, time, other scripts, and its end. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/quantity.h"
#include "cli/shell/native.h"
#include "components/javascript/values.h"

/* Half of a surrogate pair is printed as it is. A reader that has gone ends the shell as quietly as SIGPIPE, and one
 * that has stalled does not keep a signal from it. */
static bool print(struct lt_native_call *call)
{
    struct lt_text text;
    lt_javascript_text(call->context, 1, call->arena, &text);
    if (lt_native_write(duk_require_int(call->context, 0), text, INT64_MAX))
        return true;
    if (errno == EPIPE)
        lt_shell_exit(128 + SIGPIPE);
    return lt_native_fail_on(call, "write", "the output");
}

static bool make_printable(struct lt_native_call *call)
{
    struct lt_text text;
    struct lt_buffer out = {0};
    lt_javascript_text(call->context, 0, call->arena, &text);
    lt_buffer_add_printable(&out, text, SIZE_MAX);
    call->result = lt_value_text(call->arena, LT_STRING, lt_buffer_finish(&out, call->arena));
    return true;
}

static bool hint_at_nearest(struct lt_native_call *call)
{
    struct lt_nearest nearest = {.wanted = lt_native_string(call, 0)};
    const struct lt_value *names = lt_native_value(call, 1, NULL);
    for (size_t i = 0; i < names->list.count; i++)
        lt_nearest_offer(&nearest, names->list.items[i]->text.data);
    call->result = lt_value_string(call->arena, lt_nearest_hint(call->arena, &nearest));
    return true;
}

static bool get_settings(struct lt_native_call *call)
{
    call->result = call->shell->settings;
    return true;
}

static bool get_environment(struct lt_native_call *call)
{
    struct lt_value *variables = lt_record_new(call->arena);
    for (char **entry = environ; *entry; entry++) {
        struct lt_text value = lt_text_of(*entry);
        if (!lt_is_utf8(value))
            continue;
        const char *name = lt_text_copy(call->arena, lt_text_split(&value, '=')).data;
        lt_record_set(call->arena, variables, name, lt_value_text(call->arena, LT_STRING, value));
    }
    call->result = variables;
    return true;
}

static bool get_time(struct lt_native_call *call)
{
    call->result = lt_value_long(call->arena, lt_steady_now());
    return true;
}

static bool read_duration(struct lt_native_call *call)
{
    struct lt_text text = lt_native_bytes(call, 0);
    int64_t milliseconds;
    if (!lt_parse_duration(text, &milliseconds))
        return lt_fail(call->error, LT_INVALID_INPUT, "expected milliseconds or " LT_DURATION_FORMS ", found %s",
                       lt_quote(call->arena, text));
    call->result = lt_value_double(call->arena, (double)milliseconds);
    return true;
}

static bool pass_time(struct lt_native_call *call)
{
    lt_shell_await(-1, 0, lt_native_deadline(call, 0));
    return !lt_shell_is_stopping() || lt_fail(call->error, LT_CANCELLED, "interrupted");
}

static bool leave(struct lt_native_call *call)
{
    lt_shell_exit(duk_require_int(call->context, 0));
    return lt_fail(call->error, LT_CANCELLED, "the shell is exiting");
}

static bool load(struct lt_native_call *call)
{
    const char *path = lt_native_string(call, 0);
    struct lt_text source;
    if (!lt_file_read(call->arena, path, LT_SHELL_LARGEST, &source, call->error))
        return false;
    lt_shell_compile(call->context, call->arena, path, source);
    duk_push_global_object(call->context);
    duk_call_method(call->context, 0);
    return true;
}

static bool close_handle(struct lt_native_call *call)
{
    lt_handle_close(call->shell, duk_get_uint(call->context, 0));
    return true;
}

const struct lt_native lt_session_natives[] = {
    {"print", 2, print},
    {"printable", 1, make_printable},
    {"nearest", 2, hint_at_nearest},
    {"settings", 0, get_settings},
    {"environment", 0, get_environment},
    {"now", 0, get_time},
    {"duration", 1, read_duration},
    {"sleep", 1, pass_time},
    {"exit", 1, leave},
    {"load", 1, load},
    {"close", 1, close_handle},
    {0},
};
