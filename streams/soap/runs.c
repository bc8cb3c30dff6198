#include "streams/soap/runs.h"

#include "base/calendar.h"
#include "eventing/markup/markup.h"
#include "streams/markup.h"
#include "streams/soap/envelope.h"

struct streams__Run lt_stub_of_run(struct lt_arena *arena, const struct lt_record_run *run, struct lt_name element)
{
    const struct lt_value *markup = lt_run_markup(arena, run, element);
    struct streams__Elements *records = LT_NEW(arena, struct streams__Elements);
    *records = (struct streams__Elements){(int)run->count, LT_NEW_ARRAY(arena, char *, (size_t)run->count)};
    for (int i = 0; i < records->__size; i++)
        records->__any[i] = (char *)markup->list.items[i]->text.data;
    return (struct streams__Run){run->sequence, run->time ? (char *)lt_date_time_at(arena, run->time)->text.data : NULL,
                                 .records = records};
}

/* The records that come before any that is wrong, as far as they may fit in `room`. */
static struct lt_record_run sound_part(struct lt_record_run run, struct lt_error *error, size_t *room)
{
    struct lt_text rest = run.bytes;
    int64_t count = 0;
    for (; count < run.count; count++) {
        struct lt_record_extent extent = lt_record_check(run.layout, rest, error);
        *room = extent.weight < *room ? *room - extent.weight : 0;
        if (!extent.size || !*room)
            break;
        rest = lt_text_from(rest, extent.size);
    }
    run.count = count;
    return run;
}

void lt_stream_write_envelope(struct lt_buffer *out, const struct lt_stream *stream, const struct lt_record_run *runs,
                              size_t count, size_t most)
{
    struct lt_error error = {lt_arena_new()};
    struct _streams__Send send = {(char *)stream->id, .run = LT_NEW_ARRAY(error.arena, struct streams__Run, count)};
    for (size_t i = 0; i < count && most && !error.kind; i++) {
        struct lt_record_run run = sound_part(runs[i], &error, &most);
        send.run[send.__sizerun++] = lt_stub_of_run(error.arena, &run, stream->common.element);
    }
    struct lt_buffer blocks = {0};
    struct lt_buffer payload = {0};
    lt_event_write_headers(&blocks, &(struct lt_event){.headers = stream->blocks}, NULL);
    if (most && lt_stub_write(&payload, (struct lt_stub_element)LT_STUB_ELEMENT(streams, Send), &send, &error))
        lt_envelope_write(out, &lt_soap_12, lt_buffer_text(&blocks), lt_buffer_text(&payload));
    lt_buffer_free(&blocks);
    lt_buffer_free(&payload);
    lt_arena_free(error.arena);
}
