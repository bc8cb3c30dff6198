/* The kind `native`: a function in a shared object, and the server's side of include/lather/component.h. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "client/library/value.h"
#include "components/kinds.h"
#include "components/outcome.h"
#include "include/lather/component.h"

enum {
    VALUE_SIZE = 16 /* what a value counts for, beside its text */
};

struct settings {
    const char *name; /* of the library, as the app wrote it */
    const char *path;
    const struct lt_value *values; /* a record of strings */
};

/* It is loaded by the first call, on the pool, because loading reads the disk and runs the library's constructors. */
struct library {
    pthread_mutex_t lock;
    void *handle;
};

struct lather_call {
    struct lt_call *call;
    struct lt_value *outputs;
    int64_t size; /* of all that the function has handed over */
};

lather_arena *lather_call_arena(struct lather_call *call)
{
    return lt_arena_to_public(call->call->arena);
}

const lather_value *lather_call_inputs(const struct lather_call *call)
{
    return lt_value_to_public(call->call->inputs);
}

const char *lather_call_key(const struct lather_call *call)
{
    return call->call->key;
}

const char *lather_call_setting(const struct lather_call *call, const char *name)
{
    const struct settings *settings = call->call->method->component->settings;
    return lt_record_string(settings->values, name);
}

bool lather_call_is_cancelled(const struct lather_call *call)
{
    return lt_call_is_cancelled(call->call);
}

/* Counts a value against the limits before it is copied, for it may hold itself, or one part many times. */
static bool admit(struct lather_call *call, const struct lt_value *value, int64_t depth)
{
    struct lt_error *error = &call->call->error;
    const struct lt_limits *limits = lt_call_limits(call->call);
    if (!value)
        return true;
    call->size += VALUE_SIZE + (lt_kind_has_text(value->kind) ? (int64_t)value->text.size : 0);
    if (call->size > limits->output)
        return lt_fail_past_limit(error, "the function's result", limits->output, "limits.output");
    if (depth > limits->nesting)
        return lt_fail(error, LT_INVALID_OUTPUT,
                       "the function's result holds itself, or is nested deeper than %ld levels (limits.nesting)",
                       limits->nesting);
    for (size_t i = 0; value->kind == LT_LIST && i < value->list.count; i++)
        if (!admit(call, value->list.items[i], depth + 1))
            return false;
    for (size_t i = 0; value->kind == LT_RECORD && i < value->record.count; i++) {
        call->size += (int64_t)strlen(value->record.members[i].name);
        if (!admit(call, value->record.members[i].value, depth + 1))
            return false;
    }
    return true;
}

void lather_call_output(struct lather_call *call, const char *name, const lather_value *value)
{
    struct lt_call *own = call->call;
    if (own->error.kind || !admit(call, lt_value_from_public(value), 1))
        return;
    const lather_value *copy = lt_value_to_public(lt_value_copy(own->arena, lt_value_from_public(value)));
    if (!lather_record_set(lather_call_arena(call), (lather_value *)call->outputs, name, copy))
        lt_error_set(&own->error, LT_INVALID_OUTPUT, "the function gave the output %s no valid value",
                     lt_quote(own->arena, lt_text_of(name ? name : "")));
}

void lather_call_fail(struct lather_call *call, const char *code, const char *reason, const lather_value *detail)
{
    struct lt_arena *arena = call->call->arena;
    if (call->call->error.kind || !admit(call, lt_value_from_public(detail), 1))
        return;
    struct lt_value *fault = lt_record_new(arena);
    lt_record_add(arena, fault, "code", lt_value_from_public(lather_new_string(lather_call_arena(call), code)));
    lt_record_add(arena, fault, "reason", lt_value_from_public(lather_new_string(lather_call_arena(call), reason)));
    lt_record_add(arena, fault, "detail", lt_value_copy(arena, lt_value_from_public(detail)));
    lt_call_set_fault(call->call, fault);
}

static void read_component(struct lt_reader *reader, const struct lt_node *node, struct lt_component *component)
{
    struct settings *settings = component->settings = LT_NEW(reader->arena, struct settings);
    const struct lt_node *library = lt_read_required(reader, node, "library");
    settings->name = lt_read_string(reader, library, "");
    settings->values = lt_read_named_strings(reader, lt_node_get(node, "settings"));
    lt_note_needed_file(reader, library, settings->name);
    /* Without a slash, dlopen() would search the system's folders. */
    const char *path = lt_path_join(reader->arena, component->folder, settings->name);
    settings->path = strchr(path, '/') ? path : lt_arena_format(reader->arena, "./%s", path);
    if (library && access(settings->path, R_OK) != 0)
        lt_warning(reader, library->place, "cannot read %s: %m; calls fail until it is built", settings->name);
}

static void read_method(struct lt_reader *reader, const struct lt_node *node, struct lt_method *method)
{
    const char *function = lt_read_identifier(reader, lt_node_get(node, "function"));
    method->settings = (void *)(function ? function : method->name ? method->name : method->component->name);
    if (!method->outputs)
        method->outputs = lt_type_builtin(LT_TYPE_ANY);
}

static void *open_library(const struct settings *settings, struct lt_error *error)
{
    void *handle = dlopen(settings->path, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        lt_error_set(error, LT_COMPONENT_FAILED, "cannot load %s", settings->name);
        error->cause = lt_arena_string(error->arena, dlerror());
        return NULL;
    }
    const int *version = dlsym(handle, "lather_component_version");
    if (version && *version <= LATHER_COMPONENT_VERSION)
        return handle;
    if (version)
        lt_error_set(error, LT_COMPONENT_FAILED,
                     "%s was built for version %d of the component interface, and this server has version %d",
                     settings->name, *version, LATHER_COMPONENT_VERSION);
    else
        lt_error_set(error, LT_COMPONENT_FAILED, "%s is no component: its source lacks the line LATHER_COMPONENT;",
                     settings->name);
    dlclose(handle);
    return NULL;
}

static void *find_function(struct lt_call *call)
{
    const struct settings *settings = call->method->component->settings;
    struct library *library = call->method->component->state;
    const char *name = call->method->settings;
    pthread_mutex_lock(&library->lock);
    void *handle = library->handle = library->handle ? library->handle : open_library(settings, &call->error);
    pthread_mutex_unlock(&library->lock);
    void *function = handle ? dlsym(handle, lt_arena_format(call->arena, "lather_function_%s", name)) : NULL;
    if (handle && !function)
        lt_error_set(&call->error, LT_COMPONENT_FAILED, "%s has no LATHER_FUNCTION(%s, call)", settings->name, name);
    return function;
}

static void run(struct lt_call *call)
{
    void (*function)(struct lather_call *) = (void (*)(struct lather_call *))find_function(call);
    call->effect = function ? LT_OUTCOME_UNKNOWN : LT_NOT_SENT;
    if (!function)
        return;
    struct lather_call handle = {call, lt_record_new(call->arena)};
    function(&handle);
    call->outputs = handle.outputs;
}

static void start(struct lt_call *call)
{
    struct lt_component *component = call->method->component;
    if (!component->state) {
        struct library *library = component->state = lt_allocate(sizeof *library);
        pthread_mutex_init(&library->lock, NULL);
    }
    lt_call_on_pool(call, run);
}

/* The library stays loaded: its threads, and the destructors of its thread-local data, may still need its code. */
static void close_component(struct lt_component *component, const struct lt_host *host)
{
    (void)host;
    struct library *library = component->state;
    if (library)
        pthread_mutex_destroy(&library->lock);
    free(library);
}

const struct lt_component_kind lt_native_kind = {
    .name = "native",
    .keys = "library settings",
    .method_keys = "function",
    .instances = 1,
    .read = read_component,
    .read_method = read_method,
    .start = start,
    .close = close_component,
};
