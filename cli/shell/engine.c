/* The heap and its modules; compiling and running; and the user's place in every error. */
#include <stdio.h>

#include "base/buffer.h"
#include "base/unicode.h"
#include "cli/shell/modules.h"
#include "cli/shell/native.h"
#include "components/javascript/hooks.h"
#include "components/javascript/values.h"

#define OWN_FILE "lather:"
#define PLACE_OF_THROW "place of the last throw"

struct lt_shell *lt_shell_of(duk_context *context)
{
    duk_memory_functions functions;
    duk_get_memory_functions(context, &functions);
    return functions.udata;
}

/* The stash has each module under its name. */
static duk_ret_t require_module(duk_context *context)
{
    const char *name = duk_require_string(context, 0);
    duk_push_global_stash(context);
    if (!duk_get_prop_string(context, -1, name)) {
        const struct lt_shell_module *module = lt_shell_modules;
        while (module->name && !lt_same(module->name, name))
            module++;
        if (!module->name)
            return duk_reference_error(context, "there is no module %s", name);
        duk_push_object(context);
        duk_dup_top(context);
        duk_put_prop_string(context, 1, name);
        duk_push_sprintf(context, "function (module, require) {%s\n}", module->text);
        duk_push_sprintf(context, OWN_FILE "%s.js", basename(name));
        duk_compile(context, DUK_COMPILE_FUNCTION);
        duk_dup(context, -2);
        duk_push_current_function(context);
        duk_call(context, 2);
        duk_pop(context);
    }
    duk_get_prop_literal(context, -1, "exports");
    return 1;
}

static void push_module(duk_context *context, const char *name)
{
    duk_push_c_function(context, require_module, 1);
    duk_push_string(context, name);
    duk_call(context, 1);
}

/* Replaces the arguments with the result. */
static void call_module(duk_context *context, const char *module, const char *function, duk_idx_t argument_count)
{
    push_module(context, module);
    duk_get_prop_string(context, -1, function);
    duk_remove(context, -2);
    duk_insert(context, -1 - argument_count);
    duk_call(context, argument_count);
}

/* Duktape names the code of eval() and Function() by these. */
static bool is_users(const char *file)
{
    return file && !lt_text_starts_with(lt_text_of(file), OWN_FILE) && !lt_same(file, "input") &&
           !lt_same(file, "compile");
}

/* Gives an object the `fileName` and the `lineNumber` of the innermost call that is the user's. */
static void put_place(duk_context *context, duk_idx_t object)
{
    duk_idx_t top = duk_get_top(context);
    for (duk_int_t level = -1;; level--, duk_set_top(context, top)) {
        duk_inspect_callstack_entry(context, level);
        if (duk_is_undefined(context, top))
            break;
        duk_get_prop_literal(context, top, "function");
        duk_get_prop_literal(context, -1, "fileName");
        if (is_users(duk_get_string(context, -1))) {
            duk_put_prop_literal(context, object, "fileName");
            duk_get_prop_literal(context, top, "lineNumber");
            duk_put_prop_literal(context, object, "lineNumber");
            break;
        }
    }
    duk_set_top(context, top);
}

static duk_ret_t on_new_error(duk_context *context)
{
    put_place(context, 0);
    return 1;
}

/* What is no Error cannot carry its place. */
static duk_ret_t on_throw(duk_context *context)
{
    if (duk_is_error(context, 0))
        return 1;
    duk_push_global_stash(context);
    put_place(context, duk_push_object(context));
    duk_put_prop_literal(context, 1, PLACE_OF_THROW);
    duk_pop(context);
    return 1;
}

static duk_ret_t load_modules(duk_context *context, void *unused)
{
    (void)unused;
    duk_get_global_literal(context, "Duktape");
    duk_push_c_function(context, on_new_error, 1);
    duk_put_prop_literal(context, -2, "errCreate");
    duk_push_c_function(context, on_throw, 1);
    duk_put_prop_literal(context, -2, "errThrow");

    duk_push_global_stash(context);
    duk_push_object(context);
    lt_natives_push(context);
    duk_put_prop_literal(context, -2, "exports");
    duk_put_prop_literal(context, -2, "./native");
    for (const struct lt_shell_module *module = lt_shell_modules; module->name; module++) {
        push_module(context, module->name);
        duk_pop(context);
    }
    return 0;
}

bool lt_shell_open(struct lt_shell *shell)
{
    shell->limits = lt_default_limits;
    shell->limits.output = LT_SHELL_LARGEST;
    lt_link_init(&shell->handles);
    shell->context = lt_allocated(duk_create_heap(NULL, NULL, NULL, shell, NULL));
    bool is_loaded = duk_safe_call(shell->context, load_modules, NULL, 0, 1) == DUK_EXEC_SUCCESS;
    if (!is_loaded)
        fprintf(stderr, "lather: %s\n", duk_safe_to_stacktrace(shell->context, -1));
    duk_pop(shell->context);
    lt_javascript_stop_when(lt_shell_is_stopping);
    return is_loaded;
}

void lt_shell_close(struct lt_shell *shell)
{
    lt_shell_resume();
    lt_shell_ask(shell, shell->invocation->arena, "./shell", "finish", NULL);
    /* So that no finalizer of the user's keeps the process. */
    lt_shell_exit(lt_shell_exit_status(LT_EXIT_DONE));
    duk_destroy_heap(shell->context);
    lt_handles_close(shell);
}

static void push_text(duk_context *context, struct lt_arena *arena, struct lt_text text)
{
    lt_javascript_push(context, arena, lt_value_text(arena, LT_STRING, text));
}

static void require_utf8(duk_context *context, const char *file, struct lt_text source)
{
    for (int line = 1; source.size; line++) {
        if (lt_is_utf8(lt_text_split(&source, '\n')))
            continue;
        duk_push_error_object(context, DUK_ERR_SYNTAX_ERROR, "this line is not UTF-8");
        duk_push_string(context, file);
        duk_put_prop_literal(context, -2, "fileName");
        duk_push_int(context, line);
        duk_put_prop_literal(context, -2, "lineNumber");
        (void)duk_throw(context);
    }
}

void lt_shell_compile(duk_context *context, struct lt_arena *arena, const char *file, struct lt_text source)
{
    source = lt_unicode_text(arena, source);
    require_utf8(context, file, source);
    push_text(context, arena, source);
    duk_dup_top(context);
    duk_push_string(context, file);
    if (duk_pcompile(context, DUK_COMPILE_SHEBANG) == 0) {
        duk_remove(context, -2);
        return;
    }
    duk_push_string(context, file);
    call_module(context, "./mistakes", "ofSyntax", 3);
    (void)duk_throw(context);
}

struct run {
    struct lt_arena *arena;
    const char *file;
    struct lt_text source;
    unsigned manner;
    bool is_compiled;
    bool is_unfinished;
};

static duk_ret_t compile_and_call(duk_context *context, void *argument)
{
    struct run *run = argument;
    lt_shell_compile(context, run->arena, run->file, run->source);
    run->is_compiled = true;
    duk_push_global_object(context);
    duk_call_method(context, 0);
    if (run->manner & LT_SHELL_SHOWS)
        call_module(context, "./printing", "show", 1);
    return 0;
}

static duk_ret_t report(duk_context *context, void *argument)
{
    struct run *run = argument;
    run->is_unfinished =
        !run->is_compiled && (run->manner & LT_SHELL_MAY_GO_ON) && duk_has_prop_literal(context, -1, "isUnfinished");
    if (run->is_unfinished)
        return 0;
    duk_push_global_stash(context);
    duk_get_prop_literal(context, -1, PLACE_OF_THROW);
    duk_remove(context, -2);
    call_module(context, "./mistakes", "report", 2);
    return 0;
}

enum lt_shell_outcome lt_shell_run(struct lt_shell *shell, const char *file, struct lt_text source, unsigned manner)
{
    duk_context *context = shell->context;
    struct run run = {lt_arena_new(), file, source, manner};
    bool has_failed = duk_safe_call(context, compile_and_call, &run, 0, 1) != DUK_EXEC_SUCCESS;
    if (has_failed && duk_safe_call(context, report, &run, 1, 1) != DUK_EXEC_SUCCESS && !lt_shell_is_stopping())
        fprintf(stderr, "%s: the script threw something that cannot be read\n", file);
    enum lt_shell_outcome stop = lt_shell_resume();
    duk_pop(context);
    lt_shell_ask(shell, run.arena, "./shell", "unwind", NULL);
    lt_arena_free(run.arena);
    if (stop != LT_SHELL_DONE || !has_failed)
        return stop;
    return run.is_unfinished ? LT_SHELL_UNFINISHED : LT_SHELL_FAILED;
}

struct question {
    struct lt_arena *arena;
    const char *module;
    const char *function;
    const char *argument;
    const struct lt_value *answer;
};

static duk_ret_t ask(duk_context *context, void *argument)
{
    struct question *question = argument;
    struct lt_error ignored = {question->arena};
    struct lt_javascript_reading reading = {context, question->arena, &ignored, &lt_default_limits, "the answer"};
    if (question->argument)
        push_text(context, question->arena, lt_text_of(question->argument));
    call_module(context, question->module, question->function, question->argument != NULL);
    lt_javascript_read(&reading, NULL, NULL, &question->answer);
    return 0;
}

const struct lt_value *lt_shell_ask(struct lt_shell *shell, struct lt_arena *arena, const char *module,
                                    const char *function, const char *argument)
{
    struct question question = {arena, module, function, argument};
    duk_safe_call(shell->context, ask, &question, 0, 1);
    duk_pop(shell->context);
    return question.answer;
}
