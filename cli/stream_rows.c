/* Between CSV on the standard streams and a stream of records. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/decoder.h"
#include "cli/progress.h"
#include "cli/stream.h"
#include "streams/csv/csv.h"

enum {
    READ_SIZE = 256 * 1024,
    WRITE_SIZE = 64 * 1024,
    SIGNS_OF_LIFE = 4,        /* in a stream's lifetime */
    TIME_BETWEEN_LOOKS = 250, /* for a signal */
    TIME_TO_CLOSE = 2000,
};

struct sending {
    struct lt_stream_client *client;
    struct lt_csv_reader reader;
    struct lt_error *flaw; /* of the input */
    int64_t rows;
    struct lt_input_decoder decoder;
};

/* Rows that are being typed get no line among them. */
static void show_progress(const struct sending *sending)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode))
        lt_progress_bytes("sending rows", sending->decoder.bytes_read, status.st_size);
    else if (!isatty(STDIN_FILENO))
        lt_progress_count("sending rows", sending->rows, 0);
}

static bool has_input(int64_t wait)
{
    return poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, (int)MIN(wait, INT32_MAX)) != 0;
}

/* Nothing stays unsent while the input pauses. */
static bool read_more(struct sending *sending)
{
    struct lt_stream_client *client = sending->client;
    show_progress(sending);
    if (!has_input(0) && !lt_stream_is_flushed(client) && !lt_stream_flush(client))
        return false;
    while (!has_input(client->terms.lifetime / SIGNS_OF_LIFE))
        if (!lt_stream_flush(client))
            return false;
    ssize_t size = lt_input_decoder_read(&sending->decoder, STDIN_FILENO, &sending->reader.input, READ_SIZE);
    if (size < 0)
        return errno == EINTR || errno == EAGAIN ||
               lt_fail(sending->flaw, LT_INVALID_INPUT, "cannot read the rows: %s", strerror(errno));
    sending->reader.has_ended = !size;
    return true;
}

/* Of a row that the stream has already. */
static bool pass_row(const struct sending *sending, struct lt_text record)
{
    const struct lt_value *checksum = lt_record_get(sending->client->terms.answer, "checksum");
    return sending->rows < sending->client->position || !checksum || checksum->integer == lt_record_checksum(record) ||
           lt_fail(sending->flaw, LT_INVALID_INPUT,
                   "line %ld: this is not the stream's row %ld; a stream resumes with all its rows, from the first",
                   sending->reader.line, sending->rows);
}

static bool send_all(struct sending *sending)
{
    struct lt_stream_client *client = sending->client;
    struct lt_buffer record = {0};
    int64_t had = client->position;
    bool goes_on = true;
    for (; goes_on; record.size = 0) {
        enum lt_csv_result result = lt_csv_read(&sending->reader, &record, sending->flaw);
        if (result == LT_CSV_NO_ROW && sending->reader.has_ended)
            break;
        if (result == LT_CSV_ROW)
            goes_on = ++sending->rows <= had ? pass_row(sending, lt_buffer_text(&record))
                                             : lt_stream_write(client, lt_buffer_text(&record));
        else
            goes_on = result == LT_CSV_NO_ROW && read_more(sending);
        if (!goes_on && result == LT_CSV_ROW && !sending->flaw->kind && client->error.kind == LT_INVALID_INPUT)
            lt_error_set(sending->flaw, LT_INVALID_INPUT, "line %ld: %s", sending->reader.line, client->error.reason);
    }
    lt_buffer_free(&record);
    return goes_on && (sending->rows >= had ||
                       lt_fail(sending->flaw, LT_INVALID_INPUT,
                               "the stream has %ld rows already, and the input only %ld", had, sending->rows));
}

enum lt_exit lt_send_rows(const struct lt_invocation *invocation, struct lt_stream_client *client)
{
    struct lt_arena *arena = invocation->arena;
    struct lt_error *flaw = invocation->error;
    const char *context = lt_arena_string(arena, lt_record_string(client->terms.answer, "context"));
    struct sending sending = {
        client, {lt_layout_read(arena, lt_text_of(client->terms.layout->text), flaw), lt_say}, flaw};
    bool is_whole = send_all(&sending);
    lt_csv_reader_free(&sending.reader);
    lt_input_decoder_free(&sending.decoder);
    bool has_arrived = (is_whole || flaw->kind) && (lt_stream_is_flushed(client) || lt_stream_flush(client));
    lt_progress_end();
    if (flaw->kind)
        lt_say(flaw->reason);
    if (!has_arrived)
        lt_say(client->error.reason);
    if (!is_whole || !has_arrived) {
        bool can_resume = has_arrived ? client->position > 0 : client->error.kind == LT_TIMEOUT;
        lt_say(lt_arena_format(arena, "%s%ld %s stored%s%s", has_arrived ? "" : "at least ", client->position,
                               client->position == 1 ? "row is" : "rows are",
                               can_resume ? "; to go on, give the same rows again with --resume " : "",
                               can_resume ? context : ""));
        if (can_resume || !has_arrived)
            return LT_EXIT_FAILED;
    }
    /* The rows are safe, and a context that stays open expires. */
    client->patience = MIN(client->patience, TIME_TO_CLOSE);
    lt_stream_close(client);
    return is_whole ? LT_EXIT_DONE : LT_EXIT_FAILED;
}

static volatile sig_atomic_t is_interrupted;

static void note_signal(int number)
{
    (void)number;
    is_interrupted = 1;
}

struct printing {
    bool has_header;
    bool has_offsets;
    struct lt_buffer layout; /* the text of the last header's */
    struct lt_buffer rows;
};

static void add_row(struct printing *printing, const struct lt_record_run *record)
{
    struct lt_buffer *rows = &printing->rows;
    if (printing->has_header && !lt_text_is(lt_buffer_text(&printing->layout), record->layout->text)) {
        printing->layout.size = 0;
        lt_buffer_add_string(&printing->layout, record->layout->text);
        lt_buffer_add_string(rows, printing->has_offsets ? "offset," : "");
        lt_csv_write_header(rows, record->layout);
    }
    if (printing->has_offsets)
        lt_buffer_format(rows, "%ld,", record->sequence);
    struct lt_arena *scratch = lt_arena_new();
    lt_csv_write(rows, record->layout, lt_record_decode(scratch, record->layout, record->bytes, false));
    lt_arena_free(scratch);
}

static bool print_rows(struct lt_buffer *rows)
{
    bool is_printed = !rows->size || (fwrite(rows->data, rows->size, 1, stdout) == 1 && fflush(stdout) == 0);
    rows->size = 0;
    return is_printed;
}

/* The end of one wait is no failure, but that of the patience is. */
static bool only_waits(const struct lt_stream_client *client)
{
    return client->error.kind == LT_TIMEOUT &&
           (!client->failures || lt_steady_now() - client->failing_since < client->patience);
}

enum lt_exit lt_receive_rows(const struct lt_invocation *invocation, struct lt_stream_client *client, int64_t count)
{
    struct printing printing = {lt_option(invocation, "names", NULL), lt_option(invocation, "offsets", NULL)};
    struct sigaction once = {.sa_handler = note_signal, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &once, NULL);
    bool has_failed = false;
    bool is_printed = true;
    bool shows_progress = lt_progress_suits_results();
    int64_t wanted = count;
    while (count && !has_failed && is_printed && !is_interrupted) {
        struct lt_record_run record;
        if (shows_progress)
            lt_progress_count("receiving rows", wanted - count, wanted == INT64_MAX ? 0 : wanted);
        client->deadline = lt_stream_is_drained(client) ? lt_steady_now() + TIME_BETWEEN_LOOKS : client->deadline;
        if (lt_stream_read(client, &record)) {
            add_row(&printing, &record);
            count--;
        } else {
            has_failed = !only_waits(client);
        }
        if (!count || is_interrupted || lt_stream_is_drained(client) || printing.rows.size > WRITE_SIZE)
            is_printed = print_rows(&printing.rows);
    }
    is_printed &= print_rows(&printing.rows);
    int cause = errno;
    lt_progress_end();
    lt_buffer_free(&printing.layout);
    lt_buffer_free(&printing.rows);
    if (has_failed)
        lt_say(lt_arena_format(invocation->arena, "%s; the next offset of %s is %ld", client->error.reason,
                               lt_record_string(client->offer, "topic"), client->position + 1));
    client->patience = 0;
    client->deadline = lt_steady_now() + TIME_TO_CLOSE;
    client->notice = NULL;
    if (client->terms.answer)
        lt_stream_close(client);
    errno = cause; /* main() reports a failure to write */
    return has_failed || !is_printed ? LT_EXIT_FAILED : LT_EXIT_DONE;
}
