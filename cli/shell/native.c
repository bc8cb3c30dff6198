#include "cli/shell/native.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "components/javascript/values.h"

#define OWN_ROW DUK_HIDDEN_SYMBOL("native")
#define LONGEST_WAIT 1e15

static const struct lt_native *const tables[] = {
    lt_connection_natives, lt_data_natives,    lt_database_natives, lt_feed_natives,    lt_file_natives,
    lt_http_natives,       lt_program_natives, lt_service_natives,  lt_session_natives,
};

struct handle {
    struct lt_link link;
    struct lt_arena *arena;
    const void *kind;
    int64_t number;
    void *thing;
};

struct running {
    struct lt_native_call call;
    const struct lt_native *native;
    int64_t new_handle;
};

static void push_string(struct lt_native_call *call, const char *string)
{
    lt_javascript_push(call->context, call->arena, lt_value_string(call->arena, string));
}

static _Noreturn void throw_error(struct lt_native_call *call)
{
    duk_context *context = call->context;
    lt_record_add_string(call->arena, call->particulars, "code", call->error->code);
    lt_record_add_string(call->arena, call->particulars, "reason", call->error->reason);
    duk_push_error_object(context, DUK_ERR_ERROR, "failed");
    push_string(call, call->error->reason);
    duk_put_prop_literal(context, -2, "message");
    for (size_t i = 0; i < call->particulars->record.count; i++) {
        lt_javascript_push(context, call->arena, call->particulars->record.members[i].value);
        duk_put_prop_string(context, -2, call->particulars->record.members[i].name);
    }
    duk_throw_raw(context);
    __builtin_unreachable();
}

static duk_ret_t run_protected(duk_context *context, void *argument)
{
    struct running *running = argument;
    struct lt_native_call *call = &running->call;
    if (!running->native->run(call))
        throw_error(call);
    if (call->result)
        lt_javascript_push(context, call->arena, call->result);
    return duk_get_top(context) > running->native->argument_count;
}

static duk_ret_t run_native(duk_context *context)
{
    duk_push_current_function(context);
    duk_get_prop_literal(context, -1, OWN_ROW);
    const struct lt_native *native = duk_require_pointer(context, -1);
    duk_pop_2(context);
    struct lt_arena *arena = lt_arena_new();
    struct lt_error error = {arena};
    struct running running = {{lt_shell_of(context), context, arena, &error, NULL, lt_record_new(arena)}, native};
    bool has_failed = duk_safe_call(context, run_protected, &running, native->argument_count, 1) != DUK_EXEC_SUCCESS;
    lt_arena_free(arena);
    if (has_failed)
        lt_handle_close(running.call.shell, running.new_handle);
    return has_failed ? duk_throw(context) : 1;
}

void lt_natives_push(duk_context *context)
{
    duk_push_object(context);
    for (size_t i = 0; i < LT_COUNT(tables); i++) {
        for (const struct lt_native *native = tables[i]; native->name; native++) {
            duk_push_c_function(context, run_native, native->argument_count);
            duk_push_pointer(context, (void *)native);
            duk_put_prop_literal(context, -2, OWN_ROW);
            duk_put_prop_string(context, -2, native->name);
        }
    }
}

const struct lt_value *lt_native_value(struct lt_native_call *call, int index, const struct lt_type *wanted)
{
    struct lt_javascript_reading reading = {call->context, call->arena, call->error, &call->shell->limits, "the value"};
    const struct lt_value *value;
    duk_dup(call->context, index);
    if (!lt_javascript_read(&reading, wanted, NULL, &value)) {
        lt_error_recast(call->error, LT_INVALID_INPUT);
        throw_error(call);
    }
    duk_pop(call->context);
    return value;
}

struct lt_text lt_native_bytes(struct lt_native_call *call, int index)
{
    const struct lt_value *value = lt_native_value(call, index, NULL);
    if (value && (value->kind == LT_STRING || value->kind == LT_BYTES))
        return value->text;
    lt_error_set(call->error, LT_INVALID_INPUT, "expected a string, found %s", lt_value_describe(call->arena, value));
    throw_error(call);
}

const char *lt_native_string(struct lt_native_call *call, int index)
{
    struct lt_text text = lt_native_bytes(call, index);
    if (strlen(text.data) == text.size)
        return text.data;
    lt_error_set(call->error, LT_INVALID_INPUT, "expected a string without a NUL character");
    throw_error(call);
}

int64_t lt_native_deadline(struct lt_native_call *call, int index)
{
    double wait = duk_require_number(call->context, index);
    return wait < LONGEST_WAIT ? lt_steady_now() + (wait > 0 ? (int64_t)wait : 0) : INT64_MAX;
}

struct lt_access lt_native_access(const struct lt_shell *shell, const struct lt_value *login)
{
    if (login && login->kind == LT_BOOLEAN && login->boolean)
        return shell->access;
    const char *user = lt_record_string(login, "user");
    const char *secret = lt_record_string(login, user ? "password" : "token");
    if (!secret)
        return (struct lt_access){.tls = shell->access.tls};
    return (struct lt_access){user ? LT_LOGIN_BASIC : LT_LOGIN_BEARER, user, secret, .tls = shell->access.tls};
}

void lt_native_push_bytes(struct lt_native_call *call, struct lt_text bytes)
{
    void *copy = duk_push_fixed_buffer(call->context, bytes.size);
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    duk_push_buffer_object(call->context, -1, 0, bytes.size, DUK_BUFOBJ_UINT8ARRAY);
    duk_remove(call->context, -2);
}

bool lt_native_fail_on(struct lt_native_call *call, const char *deed, const char *path)
{
    enum lt_error_kind kind = errno == ENOENT ? LT_NOT_FOUND : errno == ETIMEDOUT ? LT_TIMEOUT : LT_UNAVAILABLE;
    return lt_fail(call->error, kind, "cannot %s %s: %s", deed, path, strerror(errno));
}

bool lt_native_write(int descriptor, struct lt_text bytes, int64_t deadline)
{
    while (bytes.size) {
        if (!lt_shell_await(descriptor, POLLOUT, deadline)) {
            errno = ETIMEDOUT;
            return false;
        }
        ssize_t size = write(descriptor, bytes.data, bytes.size);
        if (size < 0 && errno != EAGAIN)
            return false;
        bytes = lt_text_from(bytes, size < 0 ? 0 : (size_t)size);
    }
    return true;
}

void *lt_handle_new(struct lt_native_call *call, const void *kind, size_t size, struct lt_arena **arena)
{
    struct lt_shell *shell = call->shell;
    *arena = lt_arena_new();
    struct handle *handle = LT_NEW(*arena, struct handle);
    *handle = (struct handle){{0}, *arena, kind, ++shell->handle_count, lt_arena_allocate(*arena, size)};
    lt_link_add(shell->handles.next, &handle->link);
    LT_CONTAINER(call, struct running, call)->new_handle = handle->number;
    call->result = lt_value_long(call->arena, handle->number);
    return handle->thing;
}

static struct handle *find(const struct lt_shell *shell, int64_t number)
{
    for (struct lt_link *link = shell->handles.next; number && link != &shell->handles; link = link->next)
        if (LT_CONTAINER(link, struct handle, link)->number == number)
            return LT_CONTAINER(link, struct handle, link);
    return NULL;
}

void *lt_handle_find(struct lt_native_call *call, const void *kind)
{
    const struct handle *handle = find(call->shell, duk_get_uint(call->context, 0));
    if (handle && handle->kind == kind)
        return handle->thing;
    lt_error_set(call->error, LT_INVALID_INPUT, "this has been closed");
    throw_error(call);
}

static void close_handle(struct handle *handle)
{
    lt_link_remove(&handle->link);
    lt_arena_free(handle->arena);
}

void lt_handle_close(struct lt_shell *shell, int64_t number)
{
    struct handle *handle = find(shell, number);
    if (handle)
        close_handle(handle);
}

void lt_handles_close(struct lt_shell *shell)
{
    LT_EACH_LINK (link, &shell->handles)
        close_handle(LT_CONTAINER(link, struct handle, link));
}
