/* A receiver reads frames from one buffer, whether they came as such or as XML. Its position moves only past what it
 * has handed on, so after a break it asks for exactly the rest. */
#include <stdlib.h>
#include <sys/param.h>

#include "base/period.h"
#include "contract/schema.h"
#include "streams/client/parts.h"
#include "streams/markup.h"

enum {
    LONGEST_WAIT = 15 * 1000,
    CREDIT = 4 * 1024 * 1024,
};

struct lt_stream_receiver {
    struct lt_buffer frames;
    size_t used;
    struct lt_record_run run; /* what is left of the last frame */
    struct lt_arena *run_arena;
    const struct lt_layout *layout; /* that the reply has named; or NULL */
    struct lt_arena *layout_arena;
    char *successor;       /* to go on to; or NULL */
    struct lt_value *left; /* a record of the topics that it has left by a link, and where it would go on in each */
};

void lt_stream_receiver_rewind(struct lt_stream_receiver *receiver)
{
    if (!receiver)
        return;
    receiver->frames.size = receiver->used = 0;
    receiver->run.count = 0;
    receiver->layout = NULL;
}

void lt_stream_receiver_free(struct lt_stream_receiver *receiver)
{
    if (!receiver)
        return;
    lt_buffer_free(&receiver->frames);
    lt_arena_free(receiver->run_arena);
    lt_arena_free(receiver->layout_arena);
    free(receiver->successor);
    free(receiver);
}

static struct lt_arena *renew(struct lt_arena **arena)
{
    lt_arena_free(*arena);
    return *arena = lt_arena_new();
}

static bool add_markup(struct lt_stream_client *client, const struct lt_value *run, const struct lt_layout **layout,
                       struct lt_arena *arena)
{
    struct lt_buffer *frames = &client->receiver->frames;
    const struct lt_value *records = lt_record_get(lt_record_get(run, "records"), LT_KEY_ANY);
    const struct lt_value *time = lt_record_get(run, "time");
    const char *named = lt_record_string(run, "layout");
    if (named) {
        *layout = lt_layout_read(arena, lt_text_of(named), &client->error);
        lt_stream_frame_write(frames, &(struct lt_stream_frame){LT_LAYOUT_FRAME, .payload = lt_text_of(named)}, false);
    }
    if (!*layout || !records || records->list.count > LT_MOST_RUN_RECORDS)
        return lt_fail(&client->error, LT_INVALID_OUTPUT, "the server sent a run with no layout, or of a wrong size");
    struct lt_stream_frame frame = {LT_RECORDS_FRAME, .sequence = lt_record_long(run, "sequence"),
                                    .count = (int64_t)records->list.count};
    if (time)
        lt_time_parse(time->text, &frame.time);
    struct lt_buffer bytes = {0};
    for (size_t i = 0; i < records->list.count && !client->error.kind; i++) {
        xmlDoc *record = lt_xml_parse(
            &(struct lt_xml_source){records->list.items[i]->text, "utf-8", &lt_default_limits}, &client->error);
        if (record)
            lt_record_of_markup(&bytes, *layout, xmlDocGetRootElement(record), &lt_default_limits, NULL,
                                &client->error);
        xmlFreeDoc(record);
    }
    frame.payload = lt_buffer_finish(&bytes, arena);
    if (!client->error.kind)
        lt_stream_frame_write(frames, &frame, false);
    return !client->error.kind;
}

static bool add_response(struct lt_stream_client *client, const struct lt_value *response, struct lt_arena *arena)
{
    struct lt_buffer *frames = &client->receiver->frames;
    const struct lt_value *runs = lt_record_get(response, "run");
    const char *successor = lt_record_string(response, "successor");
    const struct lt_layout *layout = client->terms.layout;
    for (size_t i = 0; runs && i < runs->list.count; i++)
        if (!add_markup(client, runs->list.items[i], &layout, arena))
            return false;
    lt_stream_frame_write(frames,
                          &(struct lt_stream_frame){successor ? LT_SUCCESSOR_FRAME : LT_POSITION_FRAME,
                                                    .sequence = lt_record_long(response, "position"),
                                                    .payload = lt_text_of(successor ? successor : "")},
                          false);
    return true;
}

static enum lt_attempt_result fetch_markup(struct lt_stream_client *client)
{
    struct lt_arena *scratch = lt_arena_new();
    struct lt_value *request = lt_stream_request(client, scratch);
    const struct lt_value *response;
    int64_t wait = MAX(MIN(client->deadline - lt_steady_now(), LONGEST_WAIT), 0);
    lt_record_add(scratch, request, "after", lt_value_long(scratch, client->position));
    lt_record_add(scratch, request, "timeoutMs", lt_value_long(scratch, wait));
    enum lt_attempt_result result = lt_stream_ask(client, scratch, "Receive", request, &response);
    if (result == LT_ATTEMPT_WORKED && !add_response(client, response, scratch))
        result = LT_ATTEMPT_WAS_REFUSED;
    lt_arena_free(scratch);
    return result;
}

static void start_pull(struct lt_stream_client *client)
{
    struct lt_buffer body = lt_trip_body(client);
    struct lt_buffer payload = {0};
    lt_payload_add_number(&payload, LONGEST_WAIT);
    lt_payload_add_number(&payload, CREDIT);
    lt_stream_frame_write(&body,
                          &(struct lt_stream_frame){LT_PULL_FRAME, client->terms.token, client->position,
                                                    .payload = lt_buffer_text(&payload)},
                          false);
    lt_buffer_free(&payload);
    lt_trip_start(client, &body, LONGEST_WAIT + LT_TIME_FOR_AN_ANSWER);
}

static enum lt_attempt_result fetch(struct lt_stream_client *client)
{
    struct lt_stream_receiver *receiver = client->receiver;
    lt_buffer_drop(&receiver->frames, receiver->used);
    receiver->used = 0;
    if (client->trip)
        return lt_trip_read(client, &receiver->frames, client->deadline);
    if (receiver->frames.size) {
        lt_error_set(lt_stream_error(client), LT_INVALID_OUTPUT, "a reply ended within a frame");
        return LT_ATTEMPT_BROKE;
    }
    receiver->layout = NULL;
    if (!client->terms.frames_url)
        return fetch_markup(client);
    start_pull(client);
    return lt_trip_read(client, &receiver->frames, client->deadline);
}

static bool take_frame(struct lt_stream_client *client, struct lt_stream_frame *frame)
{
    struct lt_stream_receiver *receiver = client->receiver;
    struct lt_error *error = lt_stream_error(client);
    if (!lt_stream_frame_expand(renew(&receiver->run_arena), frame, lt_default_limits.envelope, error))
        return false;
    if (frame->sequence < 0 || frame->sequence > LT_LAST_SEQUENCE)
        return lt_fail(error, LT_INVALID_OUTPUT, "the server sent a frame whose sequence is no offset");
    const struct lt_layout *layout = receiver->layout ? receiver->layout : client->terms.layout;
    switch (frame->type) {
    case LT_LAYOUT_FRAME:
        return (receiver->layout = lt_layout_read(renew(&receiver->layout_arena), frame->payload, error));
    case LT_RECORDS_FRAME:
        if (!layout || frame->sequence <= client->position)
            return lt_fail(error, LT_INVALID_OUTPUT, "the server sent records with no layout, or out of order");
        receiver->run = (struct lt_record_run){frame->sequence, frame->time, frame->count, layout, frame->payload};
        return true;
    case LT_SUCCESSOR_FRAME:
        receiver->successor = lt_allocated(strndup(frame->payload.data, frame->payload.size));
        client->position = frame->sequence;
        return true;
    case LT_POSITION_FRAME:
        client->position = MAX(client->position, frame->sequence);
        return true;
    default:
        return true;
    }
}

/* A circle of links leads back to where the receiver left a topic, so it never repeats one. */
static bool follow_link(struct lt_stream_client *client)
{
    struct lt_stream_receiver *receiver = client->receiver;
    struct lt_arena *arena = client->arena;
    const char *topic = lt_record_string(client->offer, "topic");
    if (!lt_stream_close(client))
        return false;
    lt_stream_tell(client, "%s goes on in %s", topic, lt_quote(client->error.arena, lt_text_of(receiver->successor)));
    lt_record_set(arena, receiver->left, topic,
                  lt_value_string(arena, lt_arena_format(arena, "%ld", client->position + 1)));
    const char *from = lt_record_string(receiver->left, receiver->successor);
    lt_stream_set(client, "from", from ? from : "start");
    lt_record_set(arena, client->offer, "topic", lt_value_string(arena, receiver->successor));
    free(receiver->successor);
    receiver->successor = NULL;
    return client->is_broken = true;
}

/* False at a failure, and when the deadline has come. */
static bool step(struct lt_stream_client *client, bool *has_asked)
{
    struct lt_stream_receiver *receiver = client->receiver;
    if (receiver->successor)
        return follow_link(client);
    if (!lt_stream_mend(client))
        return false;
    struct lt_text rest = lt_text_from(lt_buffer_text(&receiver->frames), receiver->used);
    struct lt_stream_frame frame;
    if (lt_stream_frame_read(&rest, &frame)) {
        receiver->used = receiver->frames.size - rest.size;
        client->is_broken = !take_frame(client, &frame);
        return !client->is_broken;
    }
    if (*has_asked && lt_steady_now() >= client->deadline)
        return lt_fail(lt_stream_error(client), LT_TIMEOUT, "no record came in time");
    *has_asked = true;
    enum lt_attempt_result result = fetch(client);
    return lt_stream_goes_on(client, result == LT_ATTEMPT_WAS_REFUSED && lt_stream_was_gone(client) ? LT_ATTEMPT_BROKE
                                                                                                    : result);
}

bool lt_stream_read(struct lt_stream_client *client, struct lt_record_run *record)
{
    if (!client->receiver) {
        client->receiver = lt_allocate(sizeof *client->receiver);
        client->receiver->left = lt_record_new(client->arena);
    }
    struct lt_record_run *run = &client->receiver->run;
    for (bool has_asked = false; !run->count;)
        if (!step(client, &has_asked))
            return false;
    size_t size = lt_record_measure(run->layout, run->bytes).size;
    if (!size)
        return lt_fail(lt_stream_error(client), LT_INVALID_OUTPUT, "the record at offset %ld does not fit its layout",
                       run->sequence);
    *record = (struct lt_record_run){run->sequence, run->time, 1, run->layout, {run->bytes.data, size}};
    client->position = run->sequence++;
    run->bytes = lt_text_from(run->bytes, size);
    run->count--;
    return true;
}

bool lt_stream_is_drained(const struct lt_stream_client *client)
{
    return !client->receiver || !client->receiver->run.count;
}
