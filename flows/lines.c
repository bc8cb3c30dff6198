/* Records as a program's lines, and the lines by which it says what it has finished with. */
#include "base/json.h"
#include "base/quantity.h"
#include "flows/shift.h"
#include "streams/csv/csv.h"

enum {
    LONGEST_LINE = 1024 * 1024,
    LONGEST_NOTE = 16 * 1024,
};

void lt_lines_write(const struct lt_shift *shift, const struct lt_taken_record *record, struct lt_buffer *out)
{
    const char *name = shift->plan->input_count > 1 ? record->port->plan->name : NULL;
    if (shift->plan->is_json) {
        struct lt_value named = {LT_RECORD, .record = {&(struct lt_member){name, record->value}, 1}};
        lt_json_write(out, name ? &named : record->value);
        lt_buffer_add_byte(out, '\n');
        return;
    }
    if (name)
        lt_buffer_format(out, "%s,", name);
    lt_csv_write(out, record->port->layout, record->value);
}

static const struct lt_shift_port *output_named(const struct lt_shift *shift, struct lt_text name,
                                                struct lt_error *error)
{
    const struct lt_shift_port *outputs = lt_shift_outputs(shift);
    for (size_t i = 0; i < shift->plan->output_count; i++)
        if (lt_text_is(name, outputs[i].plan->name))
            return &outputs[i];
    lt_error_set(error, LT_INVALID_OUTPUT, "it has several outputs, and none is named %s",
                 lt_quote(error->arena, name));
    return NULL;
}

static bool give_row(struct lt_shift *shift, struct lt_text row, struct lt_error *error)
{
    const struct lt_shift_port *port =
        shift->plan->output_count > 1 ? output_named(shift, lt_text_split(&row, ','), error) : lt_shift_outputs(shift);
    struct lt_conversion conversion = {error->arena, error, shift->setup->environment->limits, LT_FROM_CALLER};
    struct lt_buffer bytes = {0};
    bool is_given = port && lt_csv_read_strictly(port->layout, row, &bytes, &conversion) &&
                    lt_shift_give_bytes(shift, port, lt_buffer_text(&bytes), error);
    lt_buffer_free(&bytes);
    return is_given;
}

static bool give_json(struct lt_shift *shift, struct lt_text line, struct lt_error *error)
{
    const struct lt_value *value = lt_json_read(error->arena, line, shift->setup->environment->limits, error);
    if (!value || value->kind == LT_NULL || shift->plan->output_count == 1)
        return value && lt_shift_give(shift, lt_shift_outputs(shift), value, error);
    if (value->kind != LT_RECORD)
        return lt_fail(error, LT_INVALID_OUTPUT, "expected an object whose keys name its outputs");
    for (size_t i = 0; i < value->record.count; i++) {
        const struct lt_shift_port *port = output_named(shift, lt_text_of(value->record.members[i].name), error);
        if (!port || !lt_shift_give(shift, port, value->record.members[i].value, error))
            return false;
    }
    return true;
}

static bool finish_one(struct lt_shift *shift, struct lt_error *error)
{
    const struct lt_batch *batch = &shift->batch;
    bool is_source = lt_stage_is_source(shift->plan);
    if (!is_source && (!batch->is_in_hand || batch->finished == batch->count))
        return lt_fail(error, LT_INVALID_OUTPUT, "it had answered all its records already");
    lt_shift_finish(shift, !is_source);
    return true;
}

static bool is_dot(const struct lt_shift *shift, struct lt_text line)
{
    return shift->plan->finish == LT_FINISHED_BY_DOT && (lt_text_is(line, ".") || lt_text_starts_with(line, ". "));
}

/* A dot alone keeps the note that there is. */
static bool read_dot(struct lt_shift *shift, struct lt_text line, struct lt_error *error)
{
    if (line.size > strlen(". ") + LONGEST_NOTE || memchr(line.data, '\0', line.size))
        return lt_fail(error, LT_LIMIT_EXCEEDED, "what follows a dot is text of up to %s",
                       lt_size_text(error->arena, LONGEST_NOTE));
    if (!finish_one(shift, error))
        return false;
    if (line.size > 1) {
        shift->note.size = 0;
        lt_buffer_add_text(&shift->note, lt_text_from(line, strlen(". ")));
    }
    return true;
}

static bool act_on(struct lt_shift *shift, struct lt_text line, struct lt_error *error)
{
    const struct lt_stage_plan *plan = shift->plan;
    if (is_dot(shift, line))
        return read_dot(shift, line, error);
    bool has_record = plan->output_count && lt_text_trim(line).size;
    if (has_record && !(plan->is_json ? give_json : give_row)(shift, line, error))
        return false;
    if (has_record && plan->finish == LT_FINISHED_NEVER)
        lt_shift_finish(shift, 0);
    return plan->finish != LT_FINISHED_BY_LINE || finish_one(shift, error);
}

/* Nothing that follows a bad line counts, even while the shift ends. */
static void refuse(struct lt_shift *shift, struct lt_line_reader *reader, struct lt_error *error)
{
    struct lt_text line = lt_text_trim(lt_buffer_text(&reader->partial));
    lt_error_locate(error, "the program printed %s", lt_quote(error->arena, line));
    lt_shift_fail(shift, LT_BLAME_ANY_RECORD, error);
    reader->is_broken = true;
}

static struct lt_text line_of(const struct lt_line_reader *reader)
{
    struct lt_text line = lt_buffer_text(&reader->partial);
    line.size -= lt_text_ends_with(line, "\n");
    line.size -= lt_text_ends_with(line, "\r");
    return line;
}

void lt_lines_end(struct lt_shift *shift, struct lt_line_reader *reader)
{
    if (!reader->partial.size || reader->is_broken)
        return;
    struct lt_error error = {lt_arena_new()};
    struct lt_text line = line_of(reader);
    if (reader->is_in_quotes)
        lt_error_set(&error, LT_INVALID_OUTPUT, "a quote is not closed");
    if (error.kind || !act_on(shift, line, &error))
        refuse(shift, reader, &error);
    lt_arena_free(error.arena);
    reader->partial.size = 0;
    reader->is_in_cell = false;
}

/* Whether the character ends a row of CSV. A quote counts only at the start of a cell, or after a closing one. */
static bool ends_row(struct lt_line_reader *reader, char character)
{
    if (character == '"' && (reader->is_in_quotes || !reader->is_in_cell)) {
        reader->is_in_quotes = !reader->is_in_quotes;
        reader->is_in_cell = false;
    } else if (!reader->is_in_quotes && character != ' ') {
        reader->is_in_cell = character != ',';
    }
    return character == '\n' && !reader->is_in_quotes;
}

void lt_lines_read(struct lt_shift *shift, struct lt_line_reader *reader, struct lt_text bytes)
{
    bool has_rows = !shift->plan->is_json && shift->plan->output_count;
    while (bytes.size && !reader->is_broken) {
        const char *newline = memchr(bytes.data, '\n', bytes.size);
        struct lt_text piece = {bytes.data, newline ? (size_t)(newline + 1 - bytes.data) : bytes.size};
        bytes = lt_text_from(bytes, piece.size);
        lt_buffer_add_text(&reader->partial, piece);
        bool is_whole = newline != NULL;
        if (has_rows && !is_dot(shift, lt_buffer_text(&reader->partial)))
            for (size_t i = 0; i < piece.size; i++)
                is_whole = ends_row(reader, piece.data[i]);
        if (line_of(reader).size > LONGEST_LINE) {
            struct lt_error error = {shift->arena};
            lt_error_set(&error, LT_LIMIT_EXCEEDED, "a line has up to %s", lt_size_text(shift->arena, LONGEST_LINE));
            refuse(shift, reader, &error);
        } else if (is_whole) {
            lt_lines_end(shift, reader);
        }
    }
}
