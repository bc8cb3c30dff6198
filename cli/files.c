#include "cli/files.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"
#include "io/spool.h"

enum {
    LONGEST_NAME = 200,
    ROOM_FOR_THE_REST = 1024 * 1024, /* of an envelope that holds a file */
};

struct saving {
    const char *folder;
    struct lt_error *error;
};

static char *spool_folder;
static sem_t signalled;
static volatile sig_atomic_t last_signal;

static void remove_spool(void)
{
    lt_spool_remove_folder(spool_folder);
}

static void note_signal(int number)
{
    last_signal = number;
    sem_post(&signalled);
}

/* A signal's handler may not walk a folder. */
static void *end_when_signalled(void *unused)
{
    while (sem_wait(&signalled) != 0)
        continue;
    remove_spool();
    signal(last_signal, SIG_DFL);
    raise(last_signal);
    return unused;
}

static void remove_spool_at_end(void)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    pthread_t thread;
    atexit(remove_spool);
    sem_init(&signalled, 0, 0);
    if (pthread_create(&thread, NULL, end_when_signalled, NULL) != 0)
        return;
    pthread_detach(thread);
    for (size_t i = 0; i < LT_COUNT(endings); i++)
        if (signal(endings[i], note_signal) == SIG_IGN)
            signal(endings[i], SIG_IGN);
}

bool lt_command_open_spool(const char *folder, struct lt_error *error)
{
    if (lt_spool_is_open())
        return true;
    if (folder && !lt_folder_create(folder, 0777, error))
        return false;
    const char *parent = folder ? folder : getenv("TMPDIR");
    parent = parent ? parent : "/tmp";
    spool_folder = lt_allocated(strdup(lt_path_join(error->arena, parent, ".lather-XXXXXX")));
    if (!mkdtemp(spool_folder))
        return lt_fail(error, LT_INTERNAL, "cannot write to %s: %m", parent);
    remove_spool_at_end();
    lt_spool_open(&(struct lt_spool_setup){spool_folder, INT64_MAX});
    return true;
}

const struct lt_value *lt_read_file_value(const char *path, struct lt_error *error)
{
    int64_t most = lt_default_limits.envelope / 4 * 3 - ROOM_FOR_THE_REST;
    struct stat status;
    struct lt_text content;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > most)
        return lt_command_open_spool(NULL, error) ? lt_spool_borrow(path, status.st_size, error) : NULL;
    return lt_file_read(error->arena, path, most, &content, error) ? lt_value_text(error->arena, LT_BYTES, content)
                                                                   : NULL;
}

/* A peer chooses the names in an `any`, and no file is replaced. */
static const char *free_path(const struct saving *saving, const struct lt_path *place)
{
    struct lt_arena *arena = saving->error->arena;
    char *name = lt_arena_format(arena, "%.*s", LONGEST_NAME, place ? lt_path_text(arena, place) : "value");
    for (char *at = name; *at; at++)
        if (!lt_is_letter(*at) && !lt_is_digit(*at) && (at == name || !strchr(".-[]", *at)))
            *at = '_';
    const char *first = lt_path_join(arena, saving->folder, name);
    const char *path = first;
    struct stat status;
    for (int number = 2; lstat(path, &status) == 0; number++)
        path = lt_arena_format(arena, "%s.%d", first, number);
    return path;
}

static const struct lt_value *save(void *self, const struct lt_value *bytes, const struct lt_path *place)
{
    const struct saving *saving = self;
    struct lt_error *error = saving->error;
    const char *path = free_path(saving, place);
    bool is_saved = bytes->kind == LT_BYTES ? lt_file_create(path, bytes->text, error)
                                            : rename(lt_spool_path(error->arena, bytes->text), path) == 0 ||
                                                  lt_fail(error, LT_INTERNAL, "cannot create %s: %m", path);
    return is_saved ? lt_value_string(error->arena, path) : NULL;
}

const struct lt_value *lt_save_files(const struct lt_value *value, const char *folder, struct lt_error *error)
{
    return lt_value_replace_bytes(error->arena, value, save, &(struct saving){folder, error});
}
