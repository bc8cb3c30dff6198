#include "components/exec/exec.h"

#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "base/scalar.h"
#include "base/secrets.h"
#include "components/kinds.h"

enum {
    LONGEST_INPUT_VARIABLE = 4096
};

struct settings {
    char **arguments;
    const struct lt_value *variables; /* a record of strings */
    bool is_resident;
};

static char **read_arguments(struct lt_reader *reader, const struct lt_node *run)
{
    const struct lt_value *words = lt_read_strings(reader, run);
    char **arguments = LT_NEW_ARRAY(reader->arena, char *, words->list.count + 1);
    for (size_t i = 0; i < words->list.count; i++)
        arguments[i] = (char *)words->list.items[i]->text.data;
    if (run && (!arguments[0] || !*arguments[0] || (run->kind == LT_NODE_SCALAR && strchr(arguments[0], ' '))))
        lt_mistake(reader, run->place,
                   "run: expected a list of the program and its arguments, such as [python3, price.py]; no shell "
                   "reads it");
    return arguments;
}

static bool names_script(const char *argument)
{
    static const char *const endings[] = {".py", ".js", ".mjs", ".sh", ".pl", ".rb", ".php"};
    for (size_t i = 0; argument && argument[0] != '-' && i < LT_COUNT(endings); i++)
        if (lt_text_ends_with(lt_text_of(argument), endings[i]))
            return true;
    return false;
}

/* Only warnings, for an app may be checked on another machine than the one that serves it. */
static void look_for_program(struct lt_reader *reader, const struct lt_node *run, const struct lt_component *component)
{
    struct lt_arena *arena = reader->arena;
    const struct settings *settings = component->settings;
    char **arguments = settings->arguments;
    const char *path = lt_record_string(settings->variables, "PATH");
    char *own_environment[] = {path ? lt_arena_format(arena, "PATH=%s", path) : NULL, NULL};
    const char *obstacle = lt_program_obstacle(
        arena, &(struct lt_program){arguments, path ? own_environment : environ, component->folder});
    for (char **argument = arguments; *argument; argument++)
        if (argument == arguments
                ? strchr(*argument, '/') != NULL
                : names_script(*argument) && (argument == arguments + 1 ||
                                              access(lt_path_join(arena, component->folder, *argument), F_OK) == 0))
            lt_note_needed_file(reader, run, *argument);
    if (obstacle)
        lt_warning(reader, run->place, "cannot run %s: %s", arguments[0], obstacle);
    if (names_script(arguments[1]) && access(lt_path_join(arena, component->folder, arguments[1]), F_OK) != 0)
        lt_warning(reader, run->place, "there is no file %s; a program runs in the app's folder", arguments[1]);
}

static void read_component(struct lt_reader *reader, const struct lt_node *node, struct lt_component *component)
{
    struct settings *settings = LT_NEW(reader->arena, struct settings);
    size_t earlier_mistakes = reader->mistake_count;
    settings->arguments = read_arguments(reader, lt_read_required(reader, node, "run"));
    settings->variables = lt_read_named_strings(reader, lt_node_get(node, "env"));
    settings->is_resident = lt_read_boolean(reader, lt_node_get(node, "resident"), false);
    component->takes_blobs = lt_read_boolean(reader, lt_node_get(node, "files"), false);
    if (settings->is_resident && !component->instances)
        component->instances = 1;
    component->settings = settings;
    if (reader->mistake_count == earlier_mistakes && !reader->files.stored)
        look_for_program(reader, lt_node_get(node, "run"), component);
}

static void read_method(struct lt_reader *reader, const struct lt_node *node, struct lt_method *method)
{
    (void)reader;
    (void)node;
    if (!method->outputs)
        method->outputs = lt_type_builtin(LT_TYPE_ANY);
}

struct environment {
    struct lt_arena *arena;
    char **variables;
    size_t count;
};

static void add_variable(struct environment *environment, const char *name, const char *value)
{
    *LT_PUSH(environment->arena, environment->variables, environment->count) =
        lt_arena_format(environment->arena, "%s=%s", name, value);
}

static bool is_inherited(const struct settings *settings, const char *name)
{
    return !lt_record_get(settings->variables, name) && !lt_is_secret_variable(name) && !lt_same(name, "LATHER_KEY") &&
           !lt_same(name, "LATHER_METHOD") && !lt_same(name, "LATHER_FILES") && !lt_same(name, "LATHER_HOME") &&
           !lt_same(name, "TRACEPARENT") && !lt_same(name, "TRACESTATE") && !lt_same(name, "NOTIFY_SOCKET") &&
           !lt_text_starts_with(lt_text_of(name), LT_INPUT_VARIABLES);
}

static void add_input(struct environment *environment, const struct lt_field *field, const struct lt_value *value)
{
    if (field->is_sensitive || lt_value_is_null(value) || value->kind == LT_LIST || value->kind == LT_RECORD ||
        (lt_kind_has_text(value->kind) && value->text.size > LONGEST_INPUT_VARIABLE))
        return;
    struct lt_text text = lt_scalar_text(environment->arena, value);
    if (strlen(text.data) == text.size)
        add_variable(environment, lt_program_input_variable(environment->arena, field->name), text.data);
}

static void add_call(struct environment *environment, const struct lt_call *call)
{
    const struct lt_type *inputs = call->method->inputs;
    add_variable(environment, "LATHER_KEY", call->key);
    struct lt_trace trace = lt_trace_next(environment->arena, call->trace);
    if (trace.parent)
        add_variable(environment, "TRACEPARENT", trace.parent);
    if (trace.state)
        add_variable(environment, "TRACESTATE", trace.state);
    if (call->method->name)
        add_variable(environment, "LATHER_METHOD", call->method->name);
    if (lt_exec_folder(call))
        add_variable(environment, "LATHER_FILES", lt_exec_folder(call));
    for (size_t i = 0; i < inputs->field_count; i++)
        add_input(environment, &inputs->fields[i], lt_record_get(lt_exec_inputs(call), inputs->fields[i].name));
}

struct lt_process *lt_exec_launch(struct lt_loop *loop, const struct lt_component *component,
                                  const struct lt_call *call, const struct lt_process_events *events, void *owner,
                                  struct lt_error *error)
{
    const struct settings *settings = component->settings;
    struct environment environment = {.arena = lt_arena_new()};
    for (char **variable = environ; *variable; variable++) {
        struct lt_text value = lt_text_of(*variable);
        const char *name = lt_text_copy(environment.arena, lt_text_split(&value, '=')).data;
        if (is_inherited(settings, name))
            add_variable(&environment, name, value.data);
    }
    for (size_t i = 0; i < settings->variables->record.count; i++) {
        const struct lt_member *variable = &settings->variables->record.members[i];
        add_variable(&environment, variable->name, variable->value->text.data);
    }
    add_variable(&environment, "LATHER_HOME", component->home);
    if (call)
        add_call(&environment, call);
    *LT_PUSH(environment.arena, environment.variables, environment.count) = NULL;
    struct lt_program program = {settings->arguments, environment.variables, component->folder};
    struct lt_process *process = lt_process_start(loop, &program, events, owner, error);
    lt_arena_free(environment.arena);
    return process;
}

const struct lt_value *lt_exec_read_object(struct lt_call *call, struct lt_text printed)
{
    struct lt_error *error = &call->error;
    const struct lt_value *value = lt_json_read(call->arena, printed, lt_call_limits(call), error);
    if (value && value->kind == LT_RECORD)
        return value;
    lt_error_set(error, LT_INVALID_OUTPUT, "the program must print one JSON object, and send all else to stderr: %s",
                 value                        ? "it printed another kind of value"
                 : lt_text_trim(printed).size ? error->reason
                                              : "it printed nothing");
    call->effect = LT_OUTCOME_UNKNOWN;
    return NULL;
}

void lt_exec_fail_ended(struct lt_call *call, int status, int signal)
{
    if (signal)
        lt_error_set(&call->error, LT_COMPONENT_FAILED, "the program was ended by signal %d (%s)", signal,
                     strsignal(signal));
    else
        lt_error_set(&call->error, LT_COMPONENT_FAILED, "the program exited with status %d", status);
}

static bool is_resident(const struct lt_call *call)
{
    const struct settings *settings = call->method->component->settings;
    return settings->is_resident;
}

static void start(struct lt_call *call)
{
    void (*run)(struct lt_call *) = is_resident(call) ? lt_resident_start : lt_one_shot_start;
    if (call->method->component->takes_blobs)
        lt_exec_start_with_files(call, run);
    else
        run(call);
}

static void cancel(struct lt_call *call)
{
    if (!lt_exec_is_at_files(call))
        (is_resident(call) ? lt_resident_cancel : lt_one_shot_cancel)(call);
}

static void close_component(struct lt_component *component, const struct lt_host *host)
{
    (void)host;
    if (component->state)
        lt_residents_close(component);
}

const struct lt_component_kind lt_exec_kind = {
    .name = "exec",
    .keys = "run env resident files",
    .method_keys = "",
    .instances = 8,
    .read = read_component,
    .read_method = read_method,
    .start = start,
    .cancel = cancel,
    .shrink = lt_residents_shrink,
    .close = close_component,
};
