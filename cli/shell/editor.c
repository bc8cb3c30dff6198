/* The prompt: libedit's editing, history and completion. The library is loaded here, so no server pays for it. */
#include <errno.h>
#include <histedit.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include "base/file.h"
#include "bridges/library.h"
#include "cli/shell/shell.h"

/* clang-format off */
#define FUNCTIONS(EACH) \
    EACH(el_init) EACH(el_set) EACH(el_get) EACH(el_source) EACH(el_resize) EACH(el_gets) EACH(el_line) \
    EACH(el_insertstr) EACH(history_init) EACH(history_end) EACH(history)
/* clang-format on */

enum {
    HISTORY_LINES = 1000,
    USUAL_WIDTH = 80,
    GAP = 2,
};

static struct {
    FUNCTIONS(LT_FUNCTION_POINTER)
} edit;

static struct termios editing_modes;
static volatile sig_atomic_t is_editing;

struct editor {
    struct lt_shell *shell;
    EditLine *line;
    History *history;
    const char *history_path;   /* or NULL */
    struct lt_buffer statement; /* so far */
    size_t lines_before;        /* that, in the whole session */
};

static struct editor *editor_of(EditLine *line)
{
    void *editor;
    edit.el_get(line, EL_CLIENTDATA, &editor);
    return editor;
}

static const char *prompt(EditLine *line)
{
    return editor_of(line)->statement.size ? "   ...> " : "lather> ";
}

/* Whoever had the terminal since Ctrl-Z has changed its modes. libedit's handlers would mend that too, but they pass
 * each signal on to the whole group of processes. */
static void on_continue(int number)
{
    (void)number;
    int cause = errno;
    if (is_editing)
        tcsetattr(STDIN_FILENO, TCSANOW, &editing_modes);
    errno = cause;
}

/* libedit's own reading misses a signal that comes just before it, or to another thread. */
static int read_character(EditLine *line, wchar_t *character)
{
    (void)line;
    mbstate_t state = {0};
    if (!is_editing)
        is_editing = tcgetattr(STDIN_FILENO, &editing_modes) == 0;
    for (char byte;;) {
        if (!lt_shell_await(STDIN_FILENO, POLLIN, INT64_MAX)) {
            errno = EINTR;
            return -1;
        }
        if (read(STDIN_FILENO, &byte, 1) != 1)
            return 0;
        size_t size = mbrtowc(character, &byte, 1, &state);
        if (size <= 1)
            return 1;
        if (size == (size_t)-1)
            state = (mbstate_t){0};
    }
}

static void print_in_columns(const struct lt_value *names)
{
    struct winsize window = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    size_t widest = 0;
    for (size_t i = 0; i < names->list.count; i++)
        widest = names->list.items[i]->text.size > widest ? names->list.items[i]->text.size : widest;
    size_t columns = (window.ws_col ? window.ws_col : USUAL_WIDTH) / (widest + GAP);
    for (size_t i = 0; i < names->list.count; i++)
        fprintf(stderr, "%s%-*s", columns && i % columns ? "" : "\n", (int)(widest + GAP),
                names->list.items[i]->text.data);
    fputc('\n', stderr);
}

static unsigned char complete(EditLine *line, int key)
{
    (void)key;
    struct lt_arena *arena = lt_arena_new();
    const LineInfo *typed = edit.el_line(line);
    const struct lt_value *offer =
        lt_shell_ask(editor_of(line)->shell, arena, "./prompt", "complete",
                     lt_arena_copy(arena, typed->buffer, (size_t)(typed->cursor - typed->buffer)));
    const char *addition = lt_record_string(offer, "addition");
    const struct lt_value *choices = lt_record_get(offer, "choices");
    if (addition)
        edit.el_insertstr(line, addition);
    else if (choices)
        print_in_columns(choices);
    lt_arena_free(arena);
    return addition ? CC_REFRESH : choices ? CC_REDISPLAY : CC_REFRESH_BEEP;
}

static History *load_history(const char *path)
{
    History *lines = lt_allocated(edit.history_init());
    HistEvent event;
    edit.history(lines, &event, H_SETSIZE, HISTORY_LINES);
    edit.history(lines, &event, H_SETUNIQUE, 1);
    if (path)
        edit.history(lines, &event, H_LOAD, path);
    return lines;
}

/* The file is read afresh, so that shells which run together keep one another's lines. libedit makes it private. */
static void remember(const struct editor *editor, const char *typed)
{
    struct lt_arena *arena = lt_arena_new();
    const char *line = lt_arena_copy(arena, typed, strcspn(typed, "\n"));
    const struct lt_value *may_keep = lt_shell_ask(editor->shell, arena, "./prompt", "mayKeep", line);
    HistEvent event;
    if (lt_text_trim(lt_text_of(line)).size)
        edit.history(editor->history, &event, H_ENTER, line);
    if (editor->history_path && may_keep && may_keep->boolean) {
        History *kept = load_history(editor->history_path);
        edit.history(kept, &event, H_ENTER, line);
        edit.history(kept, &event, H_SAVE, editor->history_path);
        edit.history_end(kept);
    }
    lt_arena_free(arena);
}

static void drop_statement(struct editor *editor)
{
    for (size_t i = 0; i < editor->statement.size; i++)
        editor->lines_before += editor->statement.data[i] == '\n';
    editor->statement.size = 0;
}

/* Blank lines go first, so that lines have the session's numbers. What begins with a brace is meant as an object. */
static enum lt_shell_outcome run_statement(struct editor *editor, unsigned manner)
{
    struct lt_text trimmed = lt_text_trim(lt_buffer_text(&editor->statement));
    bool is_object = lt_text_starts_with(trimmed, "{");
    struct lt_buffer source = {0};
    for (size_t i = 0; i < editor->lines_before; i++)
        lt_buffer_add_byte(&source, '\n');
    lt_buffer_format(&source, "%s%s", is_object ? "0," : "", lt_buffer_string(&editor->statement));
    enum lt_shell_outcome outcome = lt_shell_run(editor->shell, "<shell>", lt_buffer_text(&source), manner);
    lt_buffer_free(&source);
    if (outcome != LT_SHELL_UNFINISHED)
        drop_statement(editor);
    if (outcome == LT_SHELL_INTERRUPTED)
        fputs("\ninterrupted\n", stderr);
    return outcome;
}

/* False once the shell is to end. */
static bool take_line(struct editor *editor)
{
    int count;
    edit.el_resize(editor->line);
    const char *line = edit.el_gets(editor->line, &count);
    is_editing = false;
    enum lt_shell_outcome stop = lt_shell_resume();
    if (line && stop == LT_SHELL_DONE) {
        remember(editor, line);
        lt_buffer_add_string(&editor->statement, line);
        return run_statement(editor, LT_SHELL_SHOWS | LT_SHELL_MAY_GO_ON) != LT_SHELL_EXITING;
    }
    fputc('\n', stderr);
    if (stop == LT_SHELL_DONE && editor->statement.size)
        return run_statement(editor, LT_SHELL_SHOWS) != LT_SHELL_EXITING;
    drop_statement(editor);
    return stop == LT_SHELL_INTERRUPTED;
}

static void set_up(struct editor *editor)
{
    /* Scripts are UTF-8, and libedit reads and writes as the locale says. */
    if (!setlocale(LC_CTYPE, "") || !lt_same(nl_langinfo(CODESET), "UTF-8"))
        setlocale(LC_CTYPE, "C.UTF-8");
    EditLine *line = editor->line =
        lt_allocated(edit.el_init("lather", stdin, isatty(STDOUT_FILENO) ? stdout : stderr, stderr));
    editor->history = load_history(editor->history_path);
    edit.el_set(line, EL_CLIENTDATA, editor);
    edit.el_set(line, EL_PROMPT, prompt);
    edit.el_set(line, EL_GETCFN, read_character);
    edit.el_set(line, EL_EDITOR, "emacs");
    edit.el_set(line, EL_HIST, edit.history, editor->history);
    edit.el_set(line, EL_ADDFN, "complete", "Complete a name", complete);
    edit.el_set(line, EL_BIND, "^I", "complete", NULL);
    edit.el_set(line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    edit.el_set(line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    edit.el_set(line, EL_BIND, "\033[3~", "ed-delete-next-char", NULL);
    edit.el_source(line, NULL);
    sigaction(SIGCONT, &(struct sigaction){.sa_handler = on_continue, .sa_flags = SA_RESTART}, NULL);
}

bool lt_shell_converse(struct lt_shell *shell)
{
    static const char *const names[] = {FUNCTIONS(LT_FUNCTION_NAME) NULL};
    struct lt_arena *arena = shell->invocation->arena;
    if (!lt_library_load(LT_EDIT_LIBRARY, names, &edit, shell->invocation->error))
        return false;
    /* It lasts as long as the process, because el_end() leaks. */
    static struct editor editor;
    editor.shell = shell;
    struct lt_error trouble = {arena};
    const char *folder = lt_shell_state_folder(arena);
    if (folder && lt_folder_create(folder, S_IRWXU, &trouble))
        editor.history_path = lt_path_join(arena, folder, "history");
    else if (folder)
        fprintf(stderr, "lather: the history is not kept: %s\n", trouble.reason);
    set_up(&editor);
    fputs("lather " LATHER_VERSION ". help() lists what there is, Tab completes, and Ctrl-D leaves.\n", stderr);
    while (take_line(&editor))
        continue;
    lt_buffer_free(&editor.statement);
    return true;
}
