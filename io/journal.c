#include "io/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "base/log.h"

enum {
    MOST_WAITING_BYTES = 16 << 20,
    BYTES_OF_AN_ARENA = 4096, /* about, before it holds any more */
    MICROSECONDS_BETWEEN_BATCHES = 10000,
};

struct lt_journal {
    pthread_mutex_t lock;
    pthread_cond_t has_news;
    pthread_t thread;
    bool has_thread;
    bool is_ending;
    struct lt_buffer waiting;
    struct lt_journal_draft *drafts;
    struct lt_journal_draft **after_drafts;
    size_t draft_bytes;
    int64_t dropped;
    char path[];
};

struct lt_journal *lt_journal_new(const char *path)
{
    size_t size = strlen(path) + 1;
    struct lt_journal *journal = lt_allocate(sizeof *journal + size);
    memcpy(journal->path, path, size);
    journal->after_drafts = &journal->drafts;
    pthread_mutex_init(&journal->lock, NULL);
    pthread_cond_init(&journal->has_news, NULL);
    return journal;
}

/* Returns 0, or the error's number. */
static int append(const char *path, struct lt_text lines)
{
    int descriptor = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return errno;
    int failure = lt_file_write_all(descriptor, lines) ? 0 : errno;
    close(descriptor);
    return failure;
}

static void add_line(struct lt_buffer *lines, const struct lt_value *entry)
{
    lt_json_write(lines, entry);
    lt_buffer_add_byte(lines, '\n');
}

static void finish_drafts(struct lt_buffer *lines, struct lt_journal_draft *drafts)
{
    while (drafts) {
        struct lt_journal_draft *draft = drafts;
        struct lt_arena *scratch = lt_arena_new();
        drafts = draft->next;
        add_line(lines, draft->finish(draft, scratch));
        lt_arena_free(scratch);
        lt_arena_free(draft->arena);
    }
}

static void *write_batches(void *self)
{
    struct lt_journal *journal = self;
    int last_failure = 0;
    for (bool is_last = false; !is_last;) {
        pthread_mutex_lock(&journal->lock);
        while (!journal->waiting.size && !journal->drafts && !journal->is_ending)
            pthread_cond_wait(&journal->has_news, &journal->lock);
        struct lt_buffer batch = journal->waiting;
        struct lt_journal_draft *drafts = journal->drafts;
        int64_t dropped = journal->dropped;
        journal->drafts = NULL;
        journal->after_drafts = &journal->drafts;
        journal->draft_bytes = 0;
        journal->waiting = (struct lt_buffer){0};
        journal->dropped = 0;
        is_last = journal->is_ending;
        pthread_mutex_unlock(&journal->lock);

        finish_drafts(&batch, drafts);
        if (dropped)
            lt_buffer_format(&batch, "{\"dropped\":%ld}\n", dropped);
        int failure = append(journal->path, lt_buffer_text(&batch));
        if (failure && failure != last_failure)
            lt_log(LT_ERROR, "cannot write %s, so entries are being lost: %s", journal->path, strerror(failure));
        last_failure = failure;
        lt_buffer_free(&batch);
        usleep(MICROSECONDS_BETWEEN_BATCHES);
    }
    return NULL;
}

/* Needs the lock. */
static void wake(struct lt_journal *journal)
{
    if (!journal->has_thread)
        journal->has_thread = pthread_create(&journal->thread, NULL, write_batches, journal) == 0;
    pthread_cond_signal(&journal->has_news);
}

void lt_journal_add_draft(struct lt_journal *journal, struct lt_journal_draft *draft)
{
    size_t size = BYTES_OF_AN_ARENA + lt_arena_held(draft->arena);
    pthread_mutex_lock(&journal->lock);
    bool has_room = journal->draft_bytes < MOST_WAITING_BYTES;
    if (has_room) {
        *journal->after_drafts = draft;
        journal->after_drafts = &draft->next;
        journal->draft_bytes += size;
    } else {
        journal->dropped++;
    }
    wake(journal);
    pthread_mutex_unlock(&journal->lock);
    if (!has_room)
        lt_arena_free(draft->arena);
}

void lt_journal_add(struct lt_journal *journal, const struct lt_value *entry)
{
    pthread_mutex_lock(&journal->lock);
    if (journal->waiting.size < MOST_WAITING_BYTES)
        add_line(&journal->waiting, entry);
    else
        journal->dropped++;
    wake(journal);
    pthread_mutex_unlock(&journal->lock);
}

void lt_journal_free(struct lt_journal *journal)
{
    pthread_mutex_lock(&journal->lock);
    journal->is_ending = true;
    pthread_cond_signal(&journal->has_news);
    pthread_mutex_unlock(&journal->lock);
    if (journal->has_thread)
        pthread_join(journal->thread, NULL);
    lt_buffer_free(&journal->waiting);
    pthread_cond_destroy(&journal->has_news);
    pthread_mutex_destroy(&journal->lock);
    free(journal);
}
