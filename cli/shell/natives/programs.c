/* Programs that run in the background, and may outlive the shell. A process's number is used again, so one is known by
 * that, by the boot and by the time of its start: no stranger is ever signalled. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/shell/native.h"

enum {
    LONGEST_STATUS = 4096,
    FIELDS_BEFORE_START = 20, /* after the name's parenthesis, in proc_pid_stat(5) */
    CANNOT_RUN = 127,
};

/* NULL for a process that is not there. */
static const char *birth_of(struct lt_arena *arena, pid_t process)
{
    struct lt_error ignored = {arena};
    struct lt_text boot;
    struct lt_text status;
    if (!lt_file_read(arena, "/proc/sys/kernel/random/boot_id", LONGEST_STATUS, &boot, &ignored) ||
        !lt_file_read(arena, lt_arena_format(arena, "/proc/%d/stat", process), LONGEST_STATUS, &status, &ignored))
        return NULL;
    const char *after_name = memrchr(status.data, ')', status.size);
    struct lt_text rest = lt_text_of(after_name ? after_name : "");
    for (int i = 0; i < FIELDS_BEFORE_START; i++)
        lt_text_split(&rest, ' ');
    boot = lt_text_trim(boot);
    status = lt_text_split(&rest, ' ');
    return lt_arena_format(arena, "%.*s/%.*s", (int)boot.size, boot.data, (int)status.size, status.data);
}

static char **strings_of(struct lt_arena *arena, const struct lt_value *list)
{
    char **strings = LT_NEW_ARRAY(arena, char *, list->list.count + 1);
    for (size_t i = 0; i < list->list.count; i++)
        strings[i] = (char *)list->list.items[i]->text.data;
    return strings;
}

/* In the child, where only what a signal handler may do is safe. Its own session keeps the terminal's Ctrl-C away. */
static _Noreturn void become(char **words, char **environment, int log, pid_t keeper)
{
    setsid();
    if (keeper && (prctl(PR_SET_PDEATHSIG, SIGTERM) != 0 || getppid() != keeper))
        _exit(CANNOT_RUN);
    signal(SIGPIPE, SIG_DFL);
    int nothing = open("/dev/null", O_RDONLY);
    if (nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 && dup2(log, STDOUT_FILENO) >= 0 &&
        dup2(log, STDERR_FILENO) >= 0) {
        closefrom(STDERR_FILENO + 1);
        execve(words[0], words, environment);
    }
    _exit(CANNOT_RUN);
}

static bool start(struct lt_native_call *call)
{
    char **words = strings_of(call->arena, lt_native_value(call, 0, NULL));
    char **environment = strings_of(call->arena, lt_native_value(call, 1, NULL));
    const char *path = lt_native_string(call, 2);
    pid_t keeper = duk_get_boolean(call->context, 3) ? 0 : getpid();
    if (!words[0] || access(words[0], X_OK) != 0)
        return lt_native_fail_on(call, "run", words[0] ? words[0] : "nothing");
    int log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (log < 0)
        return lt_native_fail_on(call, "write", path);
    pid_t process = fork();
    if (process == 0)
        become(words, environment, log, keeper);
    close(log);
    if (process < 0)
        return lt_native_fail_on(call, "run", words[0]);
    struct lt_value *program = lt_record_new(call->arena);
    lt_record_add(call->arena, program, "pid", lt_value_long(call->arena, process));
    lt_record_add_string(call->arena, program, "birth", birth_of(call->arena, process));
    call->result = program;
    return true;
}

/* Sends a signal, or with 0 none, and says whether the program ended in time. */
static bool await_end(struct lt_native_call *call)
{
    const struct lt_value *program = lt_native_value(call, 0, NULL);
    const struct lt_value *number = lt_record_get(program, "pid");
    int signal = duk_require_int(call->context, 1);
    int64_t deadline = lt_native_deadline(call, 2);
    if (!number || number->kind != LT_LONG || !lt_record_string(program, "birth"))
        return lt_fail(call->error, LT_INVALID_INPUT, "the record of a process is damaged");
    pid_t process = (pid_t)number->integer;
    int handle = pidfd_open(process, 0);
    if (handle < 0 && errno != ESRCH && errno != EINVAL)
        return lt_native_fail_on(call, "watch", "a process");
    bool is_ours = handle >= 0 && lt_same(birth_of(call->arena, process), lt_record_string(program, "birth"));
    if (is_ours && signal)
        pidfd_send_signal(handle, signal, NULL, 0);
    bool has_ended = !is_ours || lt_shell_await(handle, POLLIN, deadline);
    if (is_ours && has_ended)
        waitpid(process, NULL, WNOHANG);
    if (handle >= 0)
        close(handle);
    call->result = lt_value_boolean(has_ended);
    return true;
}

const struct lt_native lt_program_natives[] = {{"start", 4, start}, {"awaitEnd", 3, await_end}, {0}};
