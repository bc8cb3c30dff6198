#include "streams/csv/rows.h"

#include "base/quantity.h"

enum state {
    BEFORE_CELL,
    IN_CELL, /* where a quote is an ordinary character */
    IN_QUOTES,
    AFTER_QUOTE,
};

static enum state next_state(enum state state, char character, char separator)
{
    if (state == IN_QUOTES)
        return character == '"' ? AFTER_QUOTE : IN_QUOTES;
    if (separator ? character == separator : character == ',' || character == ';' || character == '\t')
        return BEFORE_CELL;
    if (character == '"' && state != IN_CELL)
        return IN_QUOTES;
    return state == BEFORE_CELL && character == ' ' ? BEFORE_CELL : IN_CELL;
}

static int64_t count_breaks(struct lt_text text)
{
    int64_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == '\r' || (text.data[i] == '\n' && (!i || text.data[i - 1] != '\r'));
    return count;
}

static bool pass_mark(struct lt_csv_reader *reader, struct lt_error *error)
{
    struct lt_text all = lt_buffer_text(&reader->input);
    if (lt_text_starts_with(all, "\xFF\xFE") || lt_text_starts_with(all, "\xFE\xFF"))
        return lt_fail(error, LT_INVALID_INPUT,
                       "the text is UTF-16; save it as UTF-8, or pipe it through iconv -f UTF-16");
    reader->start = reader->scanned = all.size - lt_text_without_bom(all).size;
    return reader->has_begun = true;
}

/* Whether a row ends at `scanned`. */
static bool scan(struct lt_csv_reader *reader)
{
    const struct lt_buffer *input = &reader->input;
    if (reader->follows_return && reader->start < input->size) {
        reader->scanned = reader->start += input->data[reader->start] == '\n';
        reader->follows_return = false;
    }
    enum state state = reader->state;
    size_t at = reader->scanned;
    for (; at < input->size && (state == IN_QUOTES || (input->data[at] != '\n' && input->data[at] != '\r')); at++)
        state = next_state(state, input->data[at], reader->separator);
    reader->state = (int)state;
    reader->scanned = at;
    return at < input->size || (reader->has_ended && reader->start < input->size);
}

enum lt_csv_result lt_csv_next_row(struct lt_csv_reader *reader, struct lt_text *row, struct lt_error *error)
{
    struct lt_buffer *input = &reader->input;
    reader->line = reader->lines + 1;
    if (!reader->has_begun && input->size < strlen("\xEF\xBB\xBF") && !reader->has_ended &&
        (!input->size || input->data[0] & 0x80))
        return LT_CSV_NO_ROW;
    if (!reader->has_begun && !pass_mark(reader, error))
        return LT_CSV_BAD;
    for (bool has_row = true; has_row;) {
        has_row = scan(reader);
        reader->line = reader->lines + 1;
        *row = (struct lt_text){lt_buffer_text(input).data + reader->start, reader->scanned - reader->start};
        if (row->size > LT_LONGEST_ROW || (has_row && reader->state == IN_QUOTES)) {
            lt_error_set(error, LT_INVALID_INPUT,
                         reader->state == IN_QUOTES ? "a quote is not closed within %s, or before the end"
                                                    : "the row is longer than the limit of %s",
                         lt_size_text(error->arena, LT_LONGEST_ROW));
            return LT_CSV_BAD;
        }
        if (!has_row)
            break;
        bool has_break = reader->scanned < input->size;
        reader->follows_return = has_break && input->data[reader->scanned] == '\r';
        reader->start = reader->scanned += has_break;
        reader->state = BEFORE_CELL;
        reader->lines += 1 + (memchr(row->data, '"', row->size) ? count_breaks(*row) : 0);
        if (lt_text_trim(*row).size || memchr(row->data, '\t', row->size))
            return LT_CSV_ROW;
    }
    lt_buffer_drop(input, reader->start);
    reader->scanned -= reader->start;
    reader->start = 0;
    return LT_CSV_NO_ROW;
}

static struct lt_text pass_spaces(struct lt_text text)
{
    while (text.size && text.data[0] == ' ')
        text = lt_text_from(text, 1);
    return text;
}

/* `*rest` begins after the opening quote, and has the closing one unless it was scanned for another separator. */
static struct lt_text unquote(struct lt_arena *arena, struct lt_text *rest)
{
    size_t end = 0;
    while (end < rest->size && (rest->data[end] != '"' || (end + 1 < rest->size && rest->data[end + 1] == '"')))
        end += rest->data[end] == '"' ? 2 : 1;
    char *text = lt_arena_copy(arena, rest->data, end);
    size_t size = 0;
    for (size_t i = 0; i < end; i += rest->data[i] == '"' ? 2 : 1)
        text[size++] = rest->data[i];
    text[size] = '\0';
    *rest = pass_spaces(lt_text_from(*rest, end + (end < rest->size)));
    return (struct lt_text){text, size};
}

bool lt_csv_cut(struct lt_arena *arena, struct lt_text text, char separator, size_t most, struct lt_row *row)
{
    *row = (struct lt_row){LT_NEW_ARRAY(arena, struct lt_cell, most)};
    for (bool has_more = true; has_more; row->count++) {
        struct lt_cell cell = {.is_quoted = lt_text_starts_with(pass_spaces(text), "\"")};
        if (cell.is_quoted) {
            text = lt_text_from(pass_spaces(text), 1);
            cell.text = unquote(arena, &text);
        }
        size_t size = text.size;
        struct lt_text plain = lt_text_split(&text, separator);
        has_more = plain.size < size;
        if (cell.is_quoted && plain.size)
            return false;
        if (row->count < most)
            row->cells[row->count] = cell.is_quoted ? cell : (struct lt_cell){lt_text_copy(arena, plain)};
    }
    return true;
}
