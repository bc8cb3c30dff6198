/* The kind `javascript`: the body of a function, compiled once, and run in a new heap for each call. */
#include "components/javascript/heap.h"
#include "components/javascript/values.h"
#include "components/kinds.h"
#include "components/outcome.h"

enum {
    DEFAULT_MEMORY = 64 * 1024 * 1024,
    MEMORY_TO_REPORT = 1024 * 1024,
};

struct settings {
    struct lt_text bytecode;
    const char *file; /* without its folders */
    int64_t memory;
};

struct run {
    struct lt_javascript_heap heap;
    struct lt_buffer remarks;
};

static duk_int_t line_of_error(duk_context *context)
{
    duk_get_prop_literal(context, -1, "lineNumber");
    duk_int_t line = duk_get_int(context, -1);
    duk_pop(context);
    return line;
}

static void report_syntax(struct lt_reader *reader, const struct lt_node *source, duk_context *context)
{
    struct lt_place place = source->place;
    int lines = 1;
    for (size_t i = 0; i + 1 < source->text.size; i++)
        lines += source->text.data[i] == '\n';
    if (source->is_block && line_of_error(context) > place.line)
        place.line = line_of_error(context) < place.line + lines ? line_of_error(context) : place.line + lines - 1;
    const char *message = duk_safe_to_string(context, -1);
    const char *line_note = strstr(message, " (line ");
    lt_mistake(reader, place, "%.*s; the language is ECMAScript 5, without let, =>, class or `...`",
               (int)(line_note ? (size_t)(line_note - message) : strlen(message)), message);
}

/* Blank lines go first, so that the script's line numbers are those of its file. */
static struct lt_text compile(struct lt_reader *reader, const struct lt_node *source, const char *file)
{
    struct lt_buffer function = {0};
    for (int line = 1; line < source->place.line; line++)
        lt_buffer_add_byte(&function, '\n');
    lt_buffer_format(&function, "function (inputs, step) {%s\n}", source->text.data);
    duk_context *context = lt_allocated(duk_create_heap_default());
    struct lt_text bytecode = {0};
    duk_push_string(context, file);
    if (duk_pcompile_lstring_filename(context, DUK_COMPILE_FUNCTION, function.data, function.size) != 0) {
        report_syntax(reader, source, context);
    } else {
        duk_dump_function(context);
        bytecode.data = duk_get_buffer(context, -1, &bytecode.size);
        bytecode = lt_text_copy(reader->arena, bytecode);
    }
    duk_destroy_heap(context);
    lt_buffer_free(&function);
    return bytecode;
}

static void read_method(struct lt_reader *reader, const struct lt_node *node, struct lt_method *method)
{
    struct settings *settings = method->settings = LT_NEW(reader->arena, struct settings);
    const struct lt_node *source = lt_read_source(reader, node, "code");
    settings->memory = lt_read_size(reader, lt_node_get(node, "memory"), DEFAULT_MEMORY);
    if (!method->outputs)
        method->outputs = lt_type_builtin(LT_TYPE_ANY);
    if (!source)
        return;
    settings->file = basename(source->place.file);
    settings->bytecode = compile(reader, source, settings->file);
}

static duk_ret_t console_log(duk_context *context)
{
    struct run *run = LT_CONTAINER(lt_javascript_heap_current(), struct run, heap);
    for (duk_idx_t i = 0, count = duk_get_top(context); i < count; i++) {
        if (duk_is_object(context, i) && !duk_is_error(context, i))
            duk_json_encode(context, i);
        duk_to_string(context, i);
        struct lt_arena *arena = lt_arena_new();
        struct lt_text text;
        lt_javascript_text(context, i, arena, &text);
        lt_remarks_add(&run->remarks, text);
        lt_remarks_add(&run->remarks, i + 1 < count ? LT_TEXT(" ") : LT_TEXT("\n"));
        lt_arena_free(arena);
    }
    return 0;
}

static struct lt_javascript_reading new_reading(duk_context *context, struct lt_call *call)
{
    return (struct lt_javascript_reading){context, call->arena, &call->error, lt_call_limits(call),
                                          "the script's result"};
}

static duk_ret_t call_function(duk_context *context, void *argument)
{
    struct lt_call *call = argument;
    const struct settings *settings = call->method->settings;
    duk_push_object(context);
    duk_push_c_function(context, console_log, DUK_VARARGS);
    duk_put_prop_literal(context, -2, "log");
    duk_put_global_literal(context, "console");

    duk_push_external_buffer(context);
    duk_config_buffer(context, -1, (void *)settings->bytecode.data, settings->bytecode.size);
    duk_load_function(context);
    lt_javascript_push(context, call->arena, call->inputs);
    duk_push_object(context);
    duk_push_string(context, call->key);
    duk_put_prop_literal(context, -2, "key");
    duk_call(context, 2);

    struct lt_javascript_reading reading = new_reading(context, call);
    const struct lt_value *outputs;
    if (!lt_javascript_read(&reading, call->method->outputs, NULL, &outputs))
        return 0;
    if (lt_value_is_null(outputs) || outputs->kind == LT_RECORD)
        call->outputs = lt_value_is_null(outputs) ? &lt_empty_record : outputs;
    else
        lt_error_set(&call->error, LT_INVALID_OUTPUT, "the script must return an object of its outputs, not a %s",
                     lt_kind_name(outputs->kind));
    return 0;
}

static bool fail_for_memory(struct lt_call *call)
{
    const struct settings *settings = call->method->settings;
    return lt_fail_past_limit(&call->error, "the script's memory", settings->memory, "memory");
}

/* An Error is a slip in the script, unless the script gave it a code. */
static void report_error(duk_context *context, const struct lt_javascript_heap *heap)
{
    struct lt_call *call = heap->call;
    const struct settings *settings = call->method->settings;
    duk_int_t line = line_of_error(context);
    struct lt_text message;
    duk_to_string(context, -1);
    if (!lt_javascript_text(context, -1, call->arena, &message))
        message = LT_TEXT("an Error whose message is no text");
    if (heap->was_refused_memory && (strstr(message.data, "alloc failed") || strstr(message.data, "DoubleError"))) {
        fail_for_memory(call);
        return;
    }
    lt_call_set_fault(call, lt_value_text(call->arena, LT_STRING, message));
    lt_error_locate(&call->error, "%s:%d", settings->file, (int)line);
}

static duk_ret_t report_thrown(duk_context *context, void *argument)
{
    const struct lt_javascript_heap *heap = argument;
    if (duk_is_error(context, -1) && !duk_has_prop_literal(context, -1, "code")) {
        report_error(context, heap);
        return 0;
    }
    if (duk_is_error(context, -1) && !duk_has_prop_literal(context, -1, "reason")) {
        duk_get_prop_literal(context, -1, "message");
        duk_put_prop_literal(context, -2, "reason");
    }
    struct lt_javascript_reading reading = new_reading(context, heap->call);
    const struct lt_value *fault;
    if (lt_javascript_read(&reading, NULL, NULL, &fault))
        lt_call_set_fault(heap->call, fault ? fault : &lt_null);
    return 0;
}

static void run_in_heap(duk_context *context, struct lt_javascript_heap *heap)
{
    if (duk_safe_call(context, call_function, heap->call, 0, 1) == DUK_EXEC_SUCCESS)
        return;
    heap->memory_left += MEMORY_TO_REPORT;
    if (duk_safe_call(context, report_thrown, heap, 1, 1) != DUK_EXEC_SUCCESS)
        lt_error_set(&heap->call->error, LT_COMPONENT_FAILED, "the script threw something that cannot be read");
}

static void run_script(struct lt_call *call)
{
    const struct settings *settings = call->method->settings;
    struct run run = {.heap = {.call = call, .memory_left = settings->memory}};
    if (!lt_javascript_heap_run(&run.heap, run_in_heap))
        lt_fail_cancelled(&call->error);
    call->effect = LT_REJECTED;
    lt_remarks_log(&run.remarks, call->method->label, call);
}

static void start(struct lt_call *call)
{
    lt_call_on_pool(call, run_script);
}

const struct lt_component_kind lt_javascript_kind = {
    .name = "javascript",
    .keys = "",
    .method_keys = "code file memory",
    .instances = 4,
    .read_method = read_method,
    .start = start,
};
