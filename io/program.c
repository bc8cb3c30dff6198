#include "io/program.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <uv.h>

#include "base/file.h"

enum {
    LONGEST_FIRST_LINE = 256 /* that the kernel reads */
};

const char *lt_program_find(struct lt_arena *arena, const struct lt_program *program)
{
    const char *name = program->arguments[0];
    if (strchr(name, '/'))
        return name;
    struct lt_text folders = LT_TEXT("/usr/local/bin:/usr/bin:/bin");
    for (char **variable = program->environment; *variable; variable++)
        if (strncmp(*variable, "PATH=", strlen("PATH=")) == 0)
            folders = lt_text_of(*variable + strlen("PATH="));
    while (folders.size) {
        struct lt_text folder = lt_text_split(&folders, ':');
        const char *path = lt_path_join(arena, folder.size ? lt_text_copy(arena, folder).data : ".", name);
        if (access(lt_path_join(arena, program->folder, path), X_OK) == 0)
            return path;
    }
    return NULL;
}

/* What an editor has done to a script's #! line that keeps it from running, or NULL. */
static const char *find_damage(const char *path)
{
    char head[LONGEST_FIRST_LINE];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return NULL;
    ssize_t size = read(descriptor, head, sizeof head);
    close(descriptor);
    struct lt_text rest = {head, size > 0 ? (size_t)size : 0};
    struct lt_text line = lt_text_split(&rest, '\n');
    if (!lt_text_starts_with(lt_text_without_bom(line), "#!"))
        return NULL;
    if (!lt_text_starts_with(line, "#!"))
        return "a byte order mark (BOM) hides its #! line; save it as UTF-8 without one";
    return lt_text_ends_with(line, "\r") ? "its #! line ends with CRLF; save it with Unix line ends (LF)" : NULL;
}

const char *lt_program_explain(struct lt_arena *arena, const struct lt_program *program, int failure, const char *path)
{
    if (!path)
        return "it is not on the PATH; a program in the app's folder is written ./NAME";
    const char *damage = find_damage(lt_path_join(arena, program->folder, path));
    if (damage && (failure == ENOEXEC || failure == ENOENT))
        return damage;
    if (failure == ENOEXEC)
        return "it is no program; a script needs a first line such as #!/bin/sh";
    if (failure == EACCES)
        return "it may not be executed; use chmod +x, or name its interpreter first";
    return failure == ENOENT ? "it, or the interpreter on its #! line, does not exist" : uv_strerror(-failure);
}

const char *lt_program_obstacle(struct lt_arena *arena, const struct lt_program *program)
{
    const char *path = lt_program_find(arena, program);
    if (!path || access(lt_path_join(arena, program->folder, path), X_OK) != 0)
        return lt_program_explain(arena, program, path ? errno : ENOENT, path);
    return find_damage(lt_path_join(arena, program->folder, path));
}

const char *lt_program_input_variable(struct lt_arena *arena, const char *input)
{
    char *name = lt_arena_format(arena, LT_INPUT_VARIABLES "%s", input);
    for (char *at = name; *at; at++)
        *at = (char)(*at == '-' ? '_' : *at >= 'a' && *at <= 'z' ? *at - 'a' + 'A' : *at);
    return name;
}
