#include "io/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/failpoint.h"
#include "io/spawn.h"

enum {
    STREAMS = 3,
    READ_SIZE = 64 * 1024,
};

struct lt_process {
    pid_t id;
    uv_signal_t child_signal;
    uv_timer_t eviction; /* libuv's own, which still fires while the loop is being freed */
    uv_pipe_t pipes[STREAMS];
    int child_ends[STREAMS]; /* that of the input stays open here too, to tell what is unread */
    int lifeline[2];
    int open_handles;
    size_t pending_writes;
    bool is_input_ended;
    bool has_exited;
    const struct lt_process_events *events;
    void *owner;
};

struct pending_write {
    uv_write_t request;
    char bytes[];
};

static _Thread_local char read_buffers[2][READ_SIZE];

static char *buffer_for(const struct lt_process *process, const void *pipe)
{
    return read_buffers[pipe == &process->pipes[STDERR_FILENO]];
}

static void close_descriptors(int *descriptors, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (descriptors[i] >= 0)
            close(descriptors[i]);
        descriptors[i] = -1;
    }
}

static void on_closed(uv_handle_t *handle)
{
    struct lt_process *process = handle->data;
    if (--process->open_handles == 0)
        free(process);
}

static void close_handle(void *handle)
{
    if (!uv_is_closing(handle))
        uv_close(handle, on_closed);
}

static void close_all(struct lt_process *process)
{
    for (int i = 0; i < STREAMS; i++)
        close_handle(&process->pipes[i]);
    close_handle(&process->child_signal);
    close_handle(&process->eviction);
    close_descriptors(process->child_ends, STREAMS);
    close_descriptors(process->lifeline, 2);
}

static size_t bytes_in_pipe(int descriptor)
{
    int waiting;
    return ioctl(descriptor, FIONREAD, &waiting) == 0 ? (size_t)waiting : 0;
}

/* Reads what is in the pipe now. Waiting for its end would wait for every program that inherited it. */
static void drain(struct lt_process *process, uv_pipe_t *pipe, void (*receive)(void *owner, struct lt_text bytes))
{
    uv_os_fd_t descriptor;
    if (uv_fileno((uv_handle_t *)pipe, &descriptor))
        return;
    char *buffer = buffer_for(process, pipe);
    for (ssize_t waiting = (ssize_t)bytes_in_pipe(descriptor); waiting > 0;) {
        ssize_t size = read(descriptor, buffer, READ_SIZE);
        if (size <= 0)
            return;
        receive(process->owner, (struct lt_text){buffer, (size_t)size});
        waiting -= size;
    }
}

static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    *buffer = uv_buf_init(buffer_for(handle->data, handle), READ_SIZE);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    struct lt_process *process = stream->data;
    struct lt_text bytes = {buffer->base, (size_t)size};
    if (size < 0) {
        close_handle(stream);
    } else if (size > 0 && (uv_pipe_t *)stream == &process->pipes[STDERR_FILENO]) {
        process->events->diagnostics(process->owner, bytes);
    } else if (size > 0) {
        drain(process, &process->pipes[STDERR_FILENO], process->events->diagnostics);
        process->events->output(process->owner, bytes);
    }
}

static void on_child_signal(uv_signal_t *handle, int number)
{
    (void)number;
    struct lt_process *process = handle->data;
    siginfo_t end = {0};
    /* Until the program is reaped, no other group can have its id. */
    if (waitid(P_PID, (id_t)process->id, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || !end.si_pid)
        return;
    lt_lifeline_disarm(process->lifeline);
    if (end.si_status)
        lt_process_kill(process);
    waitpid(process->id, NULL, WNOHANG);
    process->has_exited = true;
    drain(process, &process->pipes[STDERR_FILENO], process->events->diagnostics);
    drain(process, &process->pipes[STDOUT_FILENO], process->events->output);
    bool has_status = end.si_code == CLD_EXITED;
    process->events->ended(process->owner, has_status ? end.si_status : 0, has_status ? 0 : end.si_status);
    close_all(process);
}

/* Real pipes, because a script cannot open /dev/stdin on a socket. Returns an errno, or 0. */
static int open_descriptors(struct lt_process *process)
{
    for (int i = 0; i < STREAMS; i++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC))
            return errno;
        bool is_input = i == STDIN_FILENO;
        process->child_ends[i] = ends[!is_input];
        uv_pipe_open(&process->pipes[i], ends[is_input]);
    }
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, process->lifeline) ? errno : 0;
}

static struct lt_process *new_process(struct lt_loop *loop, const struct lt_process_events *events, void *owner)
{
    struct lt_process *process = lt_allocate(sizeof *process);
    *process = (struct lt_process){
        .child_ends = {-1, -1, -1},
        .lifeline = {-1, -1},
        .open_handles = STREAMS + 2,
        .events = events,
        .owner = owner,
    };
    for (int i = 0; i < STREAMS; i++) {
        uv_pipe_init(lt_loop_uv(loop), &process->pipes[i], 0);
        process->pipes[i].data = process;
    }
    uv_timer_init(lt_loop_uv(loop), &process->eviction);
    process->eviction.data = process;
    uv_signal_init(lt_loop_uv(loop), &process->child_signal);
    process->child_signal.data = process;
    uv_signal_start(&process->child_signal, on_child_signal, SIGCHLD);
    return process;
}

struct lt_process *lt_process_start(struct lt_loop *loop, const struct lt_program *program,
                                    const struct lt_process_events *events, void *owner, struct lt_error *error)
{
    struct lt_process *process = new_process(loop, events, owner);
    const char *path = lt_program_find(error->arena, program);
    int failure = path ? open_descriptors(process) : ENOENT;
    if (!failure)
        failure = lt_spawn(&(struct lt_spawning){program, path, process->child_ends, process->lifeline}, &process->id);
    if (failure) {
        lt_error_set(error, LT_COMPONENT_FAILED, "cannot run %s: %s", program->arguments[0],
                     lt_program_explain(error->arena, program, failure, path));
        close_all(process);
        return NULL;
    }
    lt_failpoint("after-spawn");
    close_descriptors(&process->child_ends[STDOUT_FILENO], 2);
    uv_read_start((uv_stream_t *)&process->pipes[STDOUT_FILENO], lend_buffer, on_read);
    uv_read_start((uv_stream_t *)&process->pipes[STDERR_FILENO], lend_buffer, on_read);
    return process;
}

static void close_input_if_sent(struct lt_process *process)
{
    if (process->is_input_ended && !process->pending_writes)
        close_handle(&process->pipes[STDIN_FILENO]);
}

static void on_written(uv_write_t *request, int status)
{
    (void)status;
    struct lt_process *process = request->handle->data;
    free(request);
    process->pending_writes--;
    close_input_if_sent(process);
}

void lt_process_write(struct lt_process *process, struct lt_text bytes)
{
    struct pending_write *pending = lt_allocate(sizeof *pending + bytes.size);
    uv_buf_t buffer = {memcpy(pending->bytes, bytes.data, bytes.size), bytes.size};
    if (uv_write(&pending->request, (uv_stream_t *)&process->pipes[STDIN_FILENO], &buffer, 1, on_written) == 0)
        process->pending_writes++;
    else
        free(pending);
}

size_t lt_process_unread(const struct lt_process *process)
{
    return process->pipes[STDIN_FILENO].write_queue_size + bytes_in_pipe(process->child_ends[STDIN_FILENO]);
}

void lt_process_end_input(struct lt_process *process)
{
    process->is_input_ended = true;
    close_input_if_sent(process);
}

void lt_process_hold_output(struct lt_process *process, bool is_held)
{
    uv_stream_t *output = (uv_stream_t *)&process->pipes[STDOUT_FILENO];
    if (uv_is_closing((uv_handle_t *)output))
        return;
    if (is_held)
        uv_read_stop(output);
    else
        uv_read_start(output, lend_buffer, on_read);
}

int64_t lt_process_id(const struct lt_process *process)
{
    return process->id;
}

void lt_process_terminate(struct lt_process *process)
{
    if (!process->has_exited)
        kill(-process->id, SIGTERM);
}

void lt_process_kill(struct lt_process *process)
{
    if (!process->has_exited)
        kill(-process->id, SIGKILL);
}

static void evict(uv_timer_t *timer)
{
    lt_process_kill(timer->data);
}

void lt_process_dismiss(struct lt_process *process, int64_t grace)
{
    lt_process_end_input(process);
    uv_timer_start(&process->eviction, evict, (uint64_t)grace, 0);
}
