/* A sender has one load of records on its way, and fills the next meanwhile. It keeps each until the server has it. */
#include <stdlib.h>
#include <sys/param.h>

#include "base/calendar.h"
#include "base/clock.h"
#include "base/quantity.h"
#include "contract/schema.h"
#include "streams/client/parts.h"
#include "streams/markup.h"

enum {
    USUAL_FRAME = 1024 * 1024,
    LINGER = 5, /* milliseconds for which a record waits for others */
    RECORDS_BETWEEN_LOOKS = 64,
};

struct load {
    struct lt_buffer bytes;
    struct lt_record_run runs[LT_MOST_RUNS]; /* whose bytes follow each other in that buffer */
    size_t run_count;
    int64_t weight;
    int64_t last;
    int64_t begun_at;
};

struct lt_stream_sender {
    struct load leaving;
    struct load filling;
    bool was_sent; /* `leaving`, at least once */
};

void lt_stream_sender_free(struct lt_stream_sender *sender)
{
    if (!sender)
        return;
    lt_buffer_free(&sender->leaving.bytes);
    lt_buffer_free(&sender->filling.bytes);
    free(sender);
}

bool lt_stream_is_flushed(const struct lt_stream_client *client)
{
    return !client->sender || (!client->sender->leaving.run_count && !client->sender->filling.run_count);
}

static void start_frames(struct lt_stream_client *client)
{
    const struct load *load = &client->sender->leaving;
    const struct lt_stream_terms *terms = &client->terms;
    struct lt_buffer body = lt_trip_body(client);
    lt_buffer_reserve(&body, load->bytes.size + (size_t)LT_MOST_RUNS * LT_STREAM_FRAME_HEAD);
    for (const struct lt_record_run *run = load->runs; run && run < load->runs + load->run_count; run++)
        if (run->sequence + run->count - 1 > client->position)
            lt_stream_frame_write(&body,
                                  &(struct lt_stream_frame){LT_RECORDS_FRAME, terms->token, run->sequence, run->time,
                                                            run->count, run->bytes},
                                  terms->is_compressed);
    /* A slow line gets a second for each 16 KiB. */
    lt_trip_start(client, &body, LT_TIME_FOR_AN_ANSWER + (int64_t)body.size / 16);
    client->sender->was_sent = true;
}

static struct lt_text pass_records(struct lt_text bytes, const struct lt_layout *layout, int64_t count)
{
    for (; count > 0; count--)
        bytes = lt_text_from(bytes, lt_record_measure(layout, bytes).size);
    return bytes;
}

/* The next records that the server lacks, as a Send's `run`. */
static const struct lt_value *next_markup(const struct lt_stream_client *client, struct lt_arena *arena)
{
    const struct lt_record_run *whole = client->sender->leaving.runs;
    while (whole->sequence + whole->count - 1 <= client->position)
        whole++;
    int64_t had = MAX(client->position + 1 - whole->sequence, 0);
    struct lt_record_run run = {whole->sequence + had, whole->time, MIN(whole->count - had, client->batch),
                                client->terms.layout, pass_records(whole->bytes, client->terms.layout, had)};
    struct lt_value *records = lt_record_new(arena);
    struct lt_value *value = lt_record_new(arena);
    struct lt_value *runs = lt_list_new(arena);
    lt_record_add(arena, records, LT_KEY_ANY, lt_run_markup(arena, &run, (struct lt_name){0}));
    lt_record_add(arena, value, "sequence", lt_value_long(arena, run.sequence));
    lt_record_add(arena, value, "time", lt_date_time_at(arena, run.time));
    lt_record_add(arena, value, "records", records);
    lt_list_add(arena, runs, value);
    return runs;
}

static enum lt_attempt_result send_markup(struct lt_stream_client *client, bool has_records)
{
    struct lt_arena *scratch = lt_arena_new();
    struct lt_value *request = lt_stream_request(client, scratch);
    const struct lt_value *response;
    lt_record_add(scratch, request, "run", has_records ? next_markup(client, scratch) : NULL);
    enum lt_attempt_result result = lt_stream_ask(client, scratch, "Send", request, &response);
    if (result == LT_ATTEMPT_WORKED)
        client->terms.position = lt_record_long(response, "position");
    lt_arena_free(scratch);
    return result;
}

/* Takes the server's position as its own, unless that cannot be true of this sender. */
static bool catch_up(struct lt_stream_client *client)
{
    int64_t position = client->terms.position;
    if (position > MAX(client->sender->leaving.last, client->position))
        return lt_fail(lt_stream_error(client), LT_CONFLICT,
                       "the server has %ld records, which is more than were sent: another sender uses this stream",
                       position);
    if (position < client->position && !client->terms.allows_gaps)
        return lt_fail(lt_stream_error(client), LT_CONFLICT,
                       "the server has %ld of the %ld records that it acknowledged; its store may have been restored",
                       position, client->position);
    client->position = MAX(position, client->position);
    return true;
}

static enum lt_attempt_result send_once(struct lt_stream_client *client)
{
    if (!client->terms.frames_url)
        return send_markup(client, client->sender->was_sent = true);
    if (!client->trip)
        start_frames(client);
    return lt_trip_read_position(client, client->deadline);
}

/* Returns once the load that is leaving has arrived. */
static bool settle(struct lt_stream_client *client)
{
    struct load *load = &client->sender->leaving;
    while (load->run_count) {
        bool was_broken = client->is_broken;
        if (!lt_stream_mend(client) || !catch_up(client))
            return false;
        if (was_broken && client->sender->was_sent && client->terms.allows_gaps && client->position < load->last) {
            lt_stream_tell(client, "the records %ld to %ld are not sent again", client->position + 1, load->last);
            client->position = load->last;
        }
        if (client->position == load->last) {
            load->run_count = 0;
            return lt_stream_goes_on(client, LT_ATTEMPT_WORKED);
        }
        if (!lt_stream_goes_on(client, send_once(client)))
            return false;
    }
    return true;
}

static bool dispatch(struct lt_stream_client *client)
{
    struct lt_stream_sender *sender = client->sender;
    if (!settle(client))
        return false;
    struct lt_buffer spare = sender->leaving.bytes;
    struct load *load = &sender->leaving;
    *load = sender->filling;
    sender->filling = (struct load){.bytes = {spare.data, 0, spare.capacity}, .last = load->last};
    sender->was_sent = false;
    const char *at = load->bytes.data;
    for (size_t i = 0; i < load->run_count; at += load->runs[i++].bytes.size)
        load->runs[i].bytes.data = at;
    if (load->run_count && client->terms.frames_url && !client->is_broken)
        start_frames(client);
    return true;
}

static bool needs_new_run(const struct lt_stream_client *client, size_t size)
{
    const struct load *load = &client->sender->filling;
    const struct lt_record_run *run = load->run_count ? &load->runs[load->run_count - 1] : NULL;
    return !run || run->count == LT_MOST_RUN_RECORDS ||
           (int64_t)(run->bytes.size + size) > MIN(USUAL_FRAME, client->terms.largest);
}

static bool is_due(const struct lt_stream_client *client, struct lt_record_extent next)
{
    const struct load *load = &client->sender->filling;
    if (!load->run_count)
        return false;
    if (load->weight + (int64_t)next.weight > client->terms.window ||
        (load->run_count == LT_MOST_RUNS && needs_new_run(client, next.size)))
        return true;
    int64_t count = load->last + 1 - load->runs[0].sequence;
    return (count < RECORDS_BETWEEN_LOOKS || count % RECORDS_BETWEEN_LOOKS == 0) &&
           lt_steady_now() - load->begun_at >= LINGER && (!client->trip || lt_trip_has_ended(client->trip));
}

static struct lt_stream_sender *sender_of(struct lt_stream_client *client)
{
    if (!client->sender) {
        client->sender = lt_allocate(sizeof *client->sender);
        client->sender->filling.last = client->position;
    }
    return client->sender;
}

bool lt_stream_write(struct lt_stream_client *client, struct lt_text record)
{
    struct lt_error *error = lt_stream_error(client);
    struct lt_record_extent extent = lt_record_check(client->terms.layout, record, error);
    if (!extent.size)
        return false;
    if (extent.size != record.size)
        return lt_fail(error, LT_INVALID_INPUT, "the record ends after %zu of its %zu bytes", extent.size, record.size);
    if ((int64_t)extent.weight > client->terms.largest)
        return lt_fail(error, LT_INVALID_INPUT,
                       "with its names, the record is larger than the server's limits.event, %s",
                       lt_size_text(error->arena, client->terms.largest));
    struct load *load = &sender_of(client)->filling;
    if (is_due(client, extent) && !dispatch(client))
        return false;
    if (!load->run_count)
        load->begun_at = lt_steady_now();
    if (needs_new_run(client, record.size))
        load->runs[load->run_count++] = (struct lt_record_run){load->last + 1, lt_clock_now(&lt_system_clock)};
    struct lt_record_run *run = &load->runs[load->run_count - 1];
    lt_buffer_add_text(&load->bytes, record);
    run->count++;
    run->bytes.size += record.size;
    load->weight += (int64_t)extent.weight;
    load->last++;
    return true;
}

bool lt_stream_flush(struct lt_stream_client *client)
{
    sender_of(client);
    if (!lt_stream_is_flushed(client))
        return dispatch(client) && settle(client);
    for (;;) {
        if (!lt_stream_mend(client))
            return false;
        enum lt_attempt_result result = client->terms.frames_url ? lt_stream_probe(client) : send_markup(client, false);
        if (!lt_stream_goes_on(client, result))
            return false;
        if (result == LT_ATTEMPT_WORKED)
            return true;
    }
}
