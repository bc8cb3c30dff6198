#include "cli/progress.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "io/transfer.h"

#define WIPE "\r\033[K"

enum {
    FIRST_PAUSE = 500,
    PAUSE = 250,
    USUAL_WIDTH = 80,
};

struct figures {
    const char *doing;
    int64_t done; /* 0 shows no figure */
    int64_t total;
    bool are_bytes;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ended = PTHREAD_COND_INITIALIZER;

/* All under the lock. */
static struct {
    struct figures figures;
    char *file;             /* whose size is what is done; or NULL */
    const char *call_doing; /* while a call moves no bytes; NULL where calls are not followed */
    int64_t start;
    pthread_t painter;
    bool has_painter;
    bool is_drawn;
} line;

static bool has_terminal;

static void look_for_terminal(void)
{
    has_terminal = isatty(STDERR_FILENO) && !lt_same(getenv("TERM"), "dumb");
}

static bool is_wanted(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_for_terminal);
    return has_terminal;
}

static bool is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

static void add_amount(struct lt_buffer *text, const char *before, int64_t amount, bool is_bytes)
{
    if (!is_bytes)
        lt_buffer_format(text, "%s%ld", before, amount);
    else if (amount < 1 << 20)
        lt_buffer_format(text, "%s%.1f KiB", before, (double)amount / (1 << 10));
    else
        lt_buffer_format(text, "%s%.1f MiB", before, (double)amount / (1 << 20));
}

static void describe(struct lt_buffer *text)
{
    struct figures figures = line.figures;
    struct stat status;
    if (line.file && stat(line.file, &status) == 0)
        figures.done = status.st_size;
    lt_buffer_add_string(text, figures.doing);
    if (figures.done || figures.total)
        add_amount(text, ": ", figures.done, figures.are_bytes);
    if (figures.total)
        add_amount(text, " of ", figures.total, figures.are_bytes);
    int64_t seconds = (lt_steady_now() - line.start) / 1000;
    lt_buffer_format(text, " (%ld:%02ld)", seconds / 60, seconds % 60);
}

/* A line that wrapped could not be wiped. */
static void draw(void)
{
    struct winsize window;
    size_t width = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : USUAL_WIDTH;
    struct lt_buffer text = {0};
    describe(&text);
    fprintf(stderr, WIPE "%.*s", (int)MIN(text.size, width - 1), text.data);
    lt_buffer_free(&text);
    line.is_drawn = true;
}

static void wipe(void)
{
    if (line.is_drawn && !is_in_background())
        fputs(WIPE, stderr);
    line.is_drawn = false;
}

static void *paint(void *unused)
{
    pthread_mutex_lock(&lock);
    for (struct timespec due = lt_steady_deadline(lt_steady_now() + FIRST_PAUSE); line.has_painter;) {
        if (pthread_cond_clockwait(&ended, &lock, CLOCK_MONOTONIC, &due) == 0 || !line.has_painter)
            continue;
        if (!is_in_background())
            draw();
        due = lt_steady_deadline(lt_steady_now() + PAUSE);
    }
    pthread_mutex_unlock(&lock);
    return unused;
}

static void set(struct figures figures, const char *file, const char *call_doing)
{
    if (!is_wanted())
        return;
    pthread_mutex_lock(&lock);
    free(line.file);
    line.figures = figures;
    line.file = file ? lt_allocated(strdup(file)) : NULL;
    line.call_doing = call_doing;
    if (!line.has_painter) {
        line.start = lt_steady_now();
        line.has_painter = pthread_create(&line.painter, NULL, paint, NULL) == 0;
    }
    pthread_mutex_unlock(&lock);
}

void lt_progress_show(const char *doing)
{
    set((struct figures){doing}, NULL, NULL);
}

void lt_progress_count(const char *doing, int64_t done, int64_t total)
{
    set((struct figures){doing, done, total}, NULL, NULL);
}

void lt_progress_bytes(const char *doing, int64_t done, int64_t total)
{
    set((struct figures){doing, done, total, true}, NULL, NULL);
}

void lt_progress_follow(const char *doing, const char *path)
{
    set((struct figures){doing, .are_bytes = true}, path, NULL);
}

static int note_transfer(void *unused, curl_off_t to_receive, curl_off_t received, curl_off_t to_send, curl_off_t sent)
{
    (void)unused;
    pthread_mutex_lock(&lock);
    if (line.call_doing && received)
        line.figures = (struct figures){"receiving", received, to_receive, true};
    else if (line.call_doing && sent && sent != to_send)
        line.figures = (struct figures){"sending", sent, to_send, true};
    else if (line.call_doing)
        line.figures = (struct figures){line.call_doing};
    pthread_mutex_unlock(&lock);
    return 0;
}

void lt_progress_call(const char *doing)
{
    if (is_wanted())
        lt_transfers_report_to(note_transfer);
    set((struct figures){doing}, NULL, doing);
}

bool lt_progress_suits_results(void)
{
    struct stat status;
    return fstat(STDOUT_FILENO, &status) == 0 &&
           (S_ISREG(status.st_mode) || (S_ISCHR(status.st_mode) && !isatty(STDOUT_FILENO)));
}

void lt_progress_pause(void)
{
    pthread_mutex_lock(&lock);
    wipe();
}

void lt_progress_resume(void)
{
    pthread_mutex_unlock(&lock);
}

void lt_progress_end(void)
{
    lt_transfers_report_to(NULL);
    lt_progress_pause();
    bool had_painter = line.has_painter;
    free(line.file);
    line.file = NULL;
    line.call_doing = NULL;
    line.has_painter = false;
    pthread_cond_signal(&ended);
    lt_progress_resume();
    if (had_painter)
        pthread_join(line.painter, NULL);
}
