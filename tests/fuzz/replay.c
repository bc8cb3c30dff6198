/* test_fuzz FOLDER...: gives each target the files in FOLDER/NAME, with no fuzzer. */
#include <glob.h>
#include <sanitizer/common_interface_defs.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"

#ifndef FUZZ_TARGETS
#define FUZZ_TARGETS TARGET(expressions)
#endif

#define TARGET(name) extern const struct fuzz_target fuzz_##name;
FUZZ_TARGETS
#undef TARGET

static const char *current_path;

static void tell_path(void)
{
    /* Only abort() raises the signal, so nothing is interrupted. */
    if (current_path) /* NOLINTNEXTLINE(bugprone-signal-handler) */
        dprintf(STDERR_FILENO, "the input was %s\n", current_path);
}

static void on_abort(int number)
{
    (void)number;
    tell_path();
}

static void replay_file(const struct fuzz_target *target, const char *path)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_text text;
    current_path = path;
    REQUIRE(fuzz_read_own_file(arena, path, &text, &(struct lt_error){arena}));
    fuzz_run(target, (struct lt_text){memcpy(lt_arena_allocate(arena, text.size), text.data, text.size), text.size});
    current_path = NULL;
    lt_arena_free(arena);
}

static bool replay(const char *name, const struct fuzz_target *target, char **folders)
{
    size_t count = 0;
    fuzz_start(target);
    for (; *folders; folders++) {
        glob_t found = {0};
        glob(lt_arena_format(fuzz_lasting_arena, "%s/%s/*", *folders, name), 0, NULL, &found);
        for (size_t i = 0; i < found.gl_pathc; i++)
            replay_file(target, found.gl_pathv[i]);
        count += found.gl_pathc;
        globfree(&found);
    }
    printf("%s: %zu inputs\n", name, count);
    return count > 0;
}

/* Each has a process to itself, as under libFuzzer. */
static bool replay_apart(const char *name, const struct fuzz_target *target, char **folders)
{
    pid_t child = fork();
    if (!child)
        exit(!replay(name, target, folders));
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int main(int count, char **arguments)
{
    bool have_passed = count > 1;
    signal(SIGABRT, on_abort);
    __sanitizer_set_death_callback(tell_path);
#define TARGET(name) have_passed &= replay_apart(#name, &fuzz_##name, arguments + 1);
    FUZZ_TARGETS
    return !have_passed;
}
