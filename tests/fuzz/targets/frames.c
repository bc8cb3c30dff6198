/* The frames and heads of soap.tcp; and binary streams, with their layouts, their records and their rows of CSV. */
#include "streams/frames.h"
#include "message/framing/framer.h"
#include "streams/csv/csv.h"
#include "tests/fuzz/fuzz.h"

struct connection {
    struct lt_buffer unread;
    struct lt_heads heads;
    struct lt_buffer frames; /* the heads and bodies that were read */
    bool has_preamble;
    const char *flaw;
};

/* What the handlers get of it is all that it had, and can end no line of HTTP. */
static void check_head(struct lt_text head)
{
    struct lt_wire wire = {0};
    struct lt_buffer again = {0};
    struct lt_wire_field first = lt_head_read(fuzz_arena, head, &wire);
    lt_head_add(&again, first.name, first.value);
    for (size_t i = 0; i < wire.field_count; i++)
        lt_head_add(&again, wire.fields[i].name, wire.fields[i].value);
    REQUIRE_SAME(lt_buffer_finish(&again, fuzz_arena), head);
    REQUIRE(!memchr(head.data, '\r', head.size) && !memchr(head.data, '\n', head.size));
}

static void take_frame(struct connection *connection, struct lt_tcp_frame *frame, struct lt_text bytes)
{
    enum {
        FLAGS_AT = 3
    };
    struct lt_buffer again = {0};
    lt_tcp_frame_write(&again, frame);
    REQUIRE((again.data[FLAGS_AT] & 1) == (bytes.data[FLAGS_AT] & 1));
    again.data[FLAGS_AT] = bytes.data[FLAGS_AT];
    REQUIRE_SAME(lt_buffer_finish(&again, fuzz_arena), bytes);
    if (frame->type == LT_FRAME_REQUEST || frame->type == LT_FRAME_REPLY) {
        if ((connection->flaw = lt_heads_receive(&connection->heads, frame)))
            return;
        check_head(frame->head);
        lt_buffer_add_text(&connection->frames, frame->head);
    }
    lt_buffer_add_text(&connection->frames, frame->body);
}

static void hear(struct connection *connection, struct lt_text bytes)
{
    lt_unread_join(&connection->unread, &bytes);
    if (!connection->has_preamble)
        connection->has_preamble = lt_preamble_read(&bytes, &connection->flaw) == LT_FRAME_READ;
    while (connection->has_preamble && !connection->flaw) {
        struct lt_tcp_frame frame;
        const char *start = bytes.data;
        if (lt_tcp_frame_read(&bytes, &frame, &connection->flaw) != LT_FRAME_READ)
            break;
        take_frame(connection, &frame, (struct lt_text){start, (size_t)(bytes.data - start)});
    }
    lt_unread_keep(&connection->unread, bytes);
}

/* The heads and bodies, and then the flaw. */
static struct lt_text read_all(struct lt_text bytes, bool is_cut)
{
    struct connection connection = {0};
    if (!is_cut)
        hear(&connection, bytes);
    while (is_cut && bytes.size && !connection.flaw)
        hear(&connection, fuzz_piece(&bytes));
    lt_buffer_add_string(&connection.frames, connection.flaw ? connection.flaw : "");
    lt_buffer_free(&connection.unread);
    lt_heads_free(&connection.heads);
    return lt_buffer_finish(&connection.frames, fuzz_arena);
}

static void run_reader(struct lt_text input)
{
    REQUIRE_SAME(read_all(input, true), read_all(input, false));
}

/* A target and a body for each message. */
static void run_writer(struct lt_text input)
{
    struct lt_framer framer;
    struct lt_buffer expected = {0};
    lt_framer_init(&framer);
    lt_buffer_add_text(&framer.frames, LT_TEXT(LT_PREAMBLE));
    lt_tcp_frame_write(&framer.frames, &(struct lt_tcp_frame){LT_FRAME_HELLO, .number = 64});
    for (uint32_t id = 1; input.size && input.size < LT_LARGEST_HEAD / 8; id++) {
        struct lt_buffer head = {0};
        lt_head_add(&head, "POST", fuzz_string(&input));
        lt_head_add(&head, "Content-Type", "text/xml");
        struct lt_framer_message message = {.id = id, .rest = fuzz_part(&input)};
        lt_buffer_add_text(&expected, lt_buffer_text(&head));
        lt_buffer_add_text(&expected, message.rest);
        REQUIRE(lt_framer_add(&framer, &message, LT_FRAME_REQUEST, lt_buffer_finish(&head, fuzz_arena)));
    }
    struct lt_buffer taken = lt_framer_take(&framer, NULL);
    struct lt_text bytes = lt_buffer_finish(&taken, fuzz_arena);
    lt_framer_free(&framer);
    REQUIRE_SAME(read_all(bytes, true), lt_buffer_finish(&expected, fuzz_arena));
    fuzz_sow("r", bytes);
}

static const struct lt_layout *read_layout(struct lt_text text)
{
    const struct lt_layout *layout = lt_layout_read(fuzz_arena, text, &fuzz_error);
    if (!fuzz_accepts(layout))
        return NULL;
    const struct lt_layout *again = lt_layout_read(fuzz_arena, lt_text_of(layout->text), &fuzz_error);
    REQUIRE(again && lt_same(again->text, layout->text) && lt_layout_is_type(again, layout->type));
    return layout;
}

/* Returns the size of the first record, or 0. One that passes the check decodes to what can be encoded again. */
static size_t check_record(const struct lt_layout *layout, struct lt_text bytes)
{
    size_t size = lt_record_check(layout, bytes, &fuzz_error).size;
    size_t measured = lt_record_measure(layout, bytes).size;
    const struct lt_value *record = lt_record_decode(fuzz_arena, layout, bytes, false);
    if (!fuzz_accepts(size))
        return 0;
    REQUIRE(size == measured && size <= bytes.size && record->kind == LT_RECORD);
    struct lt_buffer out = {0};
    struct lt_conversion conversion = {fuzz_arena, &fuzz_error, &lt_default_limits, LT_FROM_CALLER};
    REQUIRE(lt_record_encode(&out, layout, record, &conversion));
    REQUIRE_IDENTICAL(lt_record_decode(fuzz_arena, layout, lt_buffer_finish(&out, fuzz_arena), false), record);
    return size;
}

/* A layout, and frames. */
static void run_stream(struct lt_text input)
{
    enum {
        MOST_RECORDS = 32
    };
    const struct lt_layout *layout = read_layout(fuzz_part(&input));
    struct lt_stream_frame frame;
    while (layout && lt_stream_frame_read(&input, &frame) &&
           fuzz_accepts(lt_stream_frame_expand(fuzz_arena, &frame, fuzz_limits.event, &fuzz_error))) {
        struct lt_record_run run = {frame.sequence, frame.time, frame.count, layout, frame.payload};
        struct lt_stream_token token;
        REQUIRE((int64_t)frame.payload.size <= fuzz_limits.event && lt_payload_number(frame.payload, 1) >= 0);
        REQUIRE(lt_token_of_context(lt_context_of_token(fuzz_arena, frame.token), &token));
        REQUIRE(memcmp(&token, &frame.token, sizeof token) == 0);
        if (!fuzz_accepts(lt_run_has_sound_head(&run, &fuzz_error)))
            return;
        for (size_t i = 0, size; i < MOST_RECORDS && (size = check_record(layout, run.bytes)); i++)
            run.bytes = lt_text_from(run.bytes, size);
    }
}

/* A layout, and a record's bytes. */
static void run_record(struct lt_text input)
{
    const struct lt_layout *layout = read_layout(fuzz_part(&input));
    if (layout)
        check_record(layout, input);
}

struct rows {
    struct lt_text records;
    const char *reason; /* for the row that ended them, or NULL */
};

static struct rows read_rows(const struct lt_layout *layout, struct lt_text csv, bool is_cut)
{
    struct lt_csv_reader reader = {layout};
    struct lt_buffer records = {0};
    enum lt_csv_result result = LT_CSV_NO_ROW;
    while (result != LT_CSV_BAD && !reader.has_ended) {
        lt_buffer_add_text(&reader.input, is_cut ? fuzz_piece(&csv) : csv);
        reader.has_ended = !is_cut || !csv.size;
        while ((result = lt_csv_read(&reader, &records, &fuzz_error)) == LT_CSV_ROW)
            continue;
    }
    lt_csv_reader_free(&reader);
    struct rows rows = {lt_buffer_finish(&records, fuzz_arena), result == LT_CSV_BAD ? fuzz_error.reason : NULL};
    fuzz_accepts(result != LT_CSV_BAD);
    return rows;
}

static struct lt_text write_rows(const struct lt_layout *layout, struct lt_text records)
{
    struct lt_buffer out = {0};
    lt_csv_write_header(&out, layout);
    for (size_t size; records.size; records = lt_text_from(records, size)) {
        size = lt_record_measure(layout, records).size;
        REQUIRE(size);
        lt_csv_write(&out, layout, lt_record_decode(fuzz_arena, layout, records, false));
    }
    return lt_buffer_finish(&out, fuzz_arena);
}

/* A layout, and rows. */
static void run_csv(struct lt_text input)
{
    const struct lt_layout *layout = read_layout(fuzz_part(&input));
    if (!layout)
        return;
    struct rows whole = read_rows(layout, input, false);
    struct rows cut = read_rows(layout, input, true);
    REQUIRE_SAME(cut.records, whole.records);
    REQUIRE_SAME(lt_text_of(cut.reason ? cut.reason : ""), lt_text_of(whole.reason ? whole.reason : ""));
    struct lt_text csv = write_rows(layout, whole.records);
    REQUIRE_SAME(write_rows(layout, read_rows(layout, csv, false).records), csv);

    struct lt_buffer frames = {0};
    struct lt_stream_frame frame = {LT_RECORDS_FRAME, .sequence = 1, .count = 1, .payload = whole.records};
    lt_stream_frame_write(&frames, &frame, whole.records.size > LT_STREAM_FRAME_HEAD);
    fuzz_sow(lt_arena_format(fuzz_arena, "s%s\f", layout->text), lt_buffer_finish(&frames, fuzz_arena));
    fuzz_sow(lt_arena_format(fuzz_arena, "b%s\f", layout->text), whole.records);
}

const struct fuzz_target fuzz_frames = {
    (const struct fuzz_parser[]){
        {'r', run_reader}, {'w', run_writer}, {'s', run_stream}, {'b', run_record}, {'c', run_csv}, {0}},
};
