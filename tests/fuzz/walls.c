/* Keeps the targets from the machine's files and programs and from the network, whatever an input names. The linker
 * puts each of these in place of what is named after `__wrap_`. */
#include <dlfcn.h>
#include <errno.h>
#include <netdb.h>
#include <signal.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/log.h"
#include "base/log_format.h"
#include "client/blocking.h"
#include "components/kinds.h"
#include "console/workshop.h"
#include "container/deployment/node.h"
#include "io/process.h"
#include "io/spawn.h"
#include "tests/fuzz/fuzz.h"
#include "workflow/schedule/zone.h"

__typeof__(lt_file_read) __wrap_lt_file_read, __real_lt_file_read;
__typeof__(lt_program_obstacle) __wrap_lt_program_obstacle;
__typeof__(lt_blocking_send) __wrap_lt_blocking_send, __real_lt_blocking_send;
__typeof__(getaddrinfo) __wrap_getaddrinfo, __real_getaddrinfo;
__typeof__(lt_spawn) __wrap_lt_spawn;
__typeof__(kill) __wrap_kill;
__typeof__(dlopen) __wrap_dlopen, __real_dlopen;
__typeof__(lt_components_read) __wrap_lt_components_read, __real_lt_components_read;
__typeof__(lt_workshop_new) __wrap_lt_workshop_new, __real_lt_workshop_new;
__typeof__(lt_error_set) __wrap_lt_error_set;
__typeof__(lt_error_vset) __wrap_lt_error_vset, __real_lt_error_vset;
__typeof__(lt_log) __wrap_lt_log LT_PRINTF(2, 3), __real_lt_log;
__typeof__(lt_log_traced) __wrap_lt_log_traced LT_PRINTF(3, 4);

static bool has_server;

void fuzz_wall_in_server(void)
{
    has_server = true;
}

bool fuzz_read_own_file(struct lt_arena *arena, const char *path, struct lt_text *content, struct lt_error *error)
{
    return __real_lt_file_read(arena, path, lt_default_limits.envelope, content, error);
}

bool __wrap_lt_file_read(struct lt_arena *arena, const char *path, int64_t limit, struct lt_text *content,
                         struct lt_error *error)
{
    if (lt_text_starts_with(lt_text_of(path), LT_ZONE_FOLDER "/") && !strstr(path, ".."))
        return __real_lt_file_read(arena, path, limit, content, error);
    size_t size = strlen(fuzz_folder);
    bool is_within = lt_text_starts_with(lt_text_of(path), fuzz_folder) && path[size] == '/';
    if (has_server && is_within && !strstr(path + size, ".."))
        return __real_lt_file_read(arena, path, limit, content, error);
    const struct lt_value *file = is_within && !has_server ? lt_record_get(fuzz_files, path + size + 1) : NULL;
    if (!file)
        return lt_fail(error, LT_NOT_FOUND, "there is no such file");
    *content = lt_text_copy(arena, file->text);
    return true;
}

const char *__wrap_lt_program_obstacle(struct lt_arena *arena, const struct lt_program *program)
{
    (void)arena;
    (void)program;
    return NULL;
}

/* A server has a network of its own. */
void __wrap_lt_blocking_send(struct lt_blocking *client, struct lt_http_call *call)
{
    if (!has_server)
        fuzz_fail("a parser would have fetched %s", call->request.url);
    __real_lt_blocking_send(client, call);
}

int __wrap_getaddrinfo(const char *host, const char *port, const struct addrinfo *hints, struct addrinfo **found)
{
    struct addrinfo numeric = hints ? *hints : (struct addrinfo){0};
    numeric.ai_flags |= AI_NUMERICHOST | AI_NUMERICSERV;
    return __real_getaddrinfo(host, port, &numeric, found);
}

int __wrap_lt_spawn(const struct lt_spawning *spawning, pid_t *id)
{
    (void)spawning;
    *id = 0;
    return EPERM;
}

/* A server signals itself to take up a deployment, which here it never does. */
int __wrap_kill(pid_t process, int number)
{
    (void)process;
    (void)number;
    return 0;
}

/* An app's own libraries have paths. */
void *__wrap_dlopen(const char *file, int flags)
{
    return __real_dlopen(strchr(file, '/') ? "/dev/null/library" : file, flags);
}

void __wrap_lt_components_read(struct lt_reader *reader, struct lt_app *app,
                               const struct lt_component_kind *const *kinds, struct lt_placement placement)
{
    static const struct lt_component_kind *const harmless[] = {&lt_template_kind, &lt_worker_kind, &lt_stub_kind, NULL};
    __real_lt_components_read(reader, app, has_server ? harmless : kinds, placement);
}

static bool refuse_to_save(struct lt_workshop *workshop, struct lt_drafting *drafting)
{
    (void)workshop;
    return lt_fail(&drafting->error, LT_FORBIDDEN, "no draft is saved here");
}

struct lt_workshop *__wrap_lt_workshop_new(struct lt_arena *arena, const struct lt_server *server)
{
    struct lt_workshop *workshop = __real_lt_workshop_new(arena, server);
    workshop->save = refuse_to_save;
    return workshop;
}

/* WS-MakeConnection blames the receiver for a bad selection. */
void __wrap_lt_error_vset(struct lt_error *error, enum lt_error_kind kind, const char *format, va_list arguments)
{
    __real_lt_error_vset(error, kind, format, arguments);
    if (has_server && kind == LT_INTERNAL && !strstr(format, "MakeConnection"))
        fuzz_fail("an internal error: %s", error->reason);
}

void __wrap_lt_error_set(struct lt_error *error, enum lt_error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    __wrap_lt_error_vset(error, kind, format, arguments);
    va_end(arguments);
}

static LT_PRINTF(2, 0) void hear_line(enum lt_level level, const char *format, va_list arguments)
{
    struct lt_arena *arena = lt_arena_new();
    const char *line = lt_arena_vformat(arena, format, arguments);
    if (has_server && level == LT_ERROR)
        fuzz_fail("an error in the log: %s", line);
    if (!has_server || getenv("FUZZ_VERBOSE"))
        __real_lt_log(level, "%s", line);
    lt_arena_free(arena);
}

void __wrap_lt_log(enum lt_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    hear_line(level, format, arguments);
    va_end(arguments);
}

void __wrap_lt_log_traced(struct lt_trace trace, enum lt_level level, const char *format, ...)
{
    (void)trace;
    va_list arguments;
    va_start(arguments, format);
    hear_line(level, format, arguments);
    va_end(arguments);
}
