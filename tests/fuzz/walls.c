/* Keeps the targets from the machine's files and from the network, whatever an input names. The linker calls each of
 * these in place of the function whose name follows `__wrap_`. */
#include <netdb.h>

#include "base/file.h"
#include "client/blocking.h"
#include "io/process.h"
#include "tests/fuzz/fuzz.h"
#include "workflow/schedule/zone.h"

__typeof__(lt_file_read) __wrap_lt_file_read, __real_lt_file_read;
__typeof__(lt_program_obstacle) __wrap_lt_program_obstacle;
__typeof__(lt_blocking_send) __wrap_lt_blocking_send;
__typeof__(getaddrinfo) __wrap_getaddrinfo, __real_getaddrinfo;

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
    const struct lt_value *file = is_within ? lt_record_get(fuzz_files, path + size + 1) : NULL;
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

void __wrap_lt_blocking_send(struct lt_blocking *client, struct lt_http_call *call)
{
    (void)client;
    fuzz_fail("a parser would have fetched %s", call->request.url);
}

int __wrap_getaddrinfo(const char *host, const char *port, const struct addrinfo *hints, struct addrinfo **found)
{
    struct addrinfo numeric = hints ? *hints : (struct addrinfo){0};
    numeric.ai_flags |= AI_NUMERICHOST | AI_NUMERICSERV;
    return __real_getaddrinfo(host, port, &numeric, found);
}
