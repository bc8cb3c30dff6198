/* From cells to a record. The first row settles the separator, and whether there is a header. */
#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/scalar.h"
#include "streams/csv/rows.h"

#define DIGITS "0123456789"
#define WITHOUT_MARKS "; save the numbers without such marks"

enum {
    GROUP = 3 /* digits, between marks of thousands */
};

void lt_csv_reader_free(struct lt_csv_reader *reader)
{
    lt_buffer_free(&reader->input);
    free(reader->columns);
}

/* As C, Python, Java and JavaScript write them. */
static const struct lt_value *read_unusual_double(struct lt_arena *arena, struct lt_text text)
{
    double sign = text.size && text.data[0] == '-' ? -1 : 1;
    struct lt_text word = lt_text_from(text, text.size && (text.data[0] == '-' || text.data[0] == '+'));
    if (lt_text_is_any_case(word, "inf") || lt_text_is_any_case(word, "infinity"))
        return lt_value_double(arena, sign * INFINITY);
    return lt_text_is_any_case(word, "nan") ? lt_value_double(arena, NAN) : NULL;
}

static const struct lt_value *read_scalar(struct lt_arena *arena, const struct lt_type *type, struct lt_cell cell,
                                          char separator)
{
    const struct lt_value *usual =
        type->kind == LT_TYPE_DOUBLE || type->kind == LT_TYPE_LONG || type->kind == LT_TYPE_INT
            ? lt_scalar_parse(arena, lt_type_value_kind(type), cell.text)
            : NULL;
    if (usual)
        return usual;
    struct lt_text word = lt_text_trim(cell.text);
    const struct lt_value *unusual = type->kind == LT_TYPE_DOUBLE ? read_unusual_double(arena, word) : NULL;
    if (type->kind == LT_TYPE_BOOLEAN && (lt_text_is_any_case(word, "true") || lt_text_is_any_case(word, "false")))
        return lt_value_boolean(word.size == strlen("true"));
    /* Where cells are parted by semicolons, the comma is the decimal point. */
    char *comma = separator == ';' ? memchr(cell.text.data, ',', cell.text.size) : NULL;
    if (comma && (type->kind == LT_TYPE_DOUBLE || type->kind == LT_TYPE_DECIMAL) && !strchr(cell.text.data, '.') &&
        !strchr(comma + 1, ','))
        *comma = '.';
    /* A spreadsheet writes 1.0 for a whole number, and a space for the T of a time. */
    if (type->kind == LT_TYPE_LONG || type->kind == LT_TYPE_INT)
        unusual = lt_scalar_parse(arena, LT_DECIMAL, word);
    /* It writes a small number as 1E-05. */
    if (type->kind == LT_TYPE_DECIMAL && strpbrk(word.data, "eE") && lt_scalar_parse(arena, LT_DOUBLE, word))
        unusual = lt_decimal_from_scientific(arena, word);
    char *space = type->kind == LT_TYPE_DATE_TIME ? memchr(word.data, ' ', word.size) : NULL;
    if (space && space == word.data + strlen("2026-01-02"))
        *space = 'T';
    return unusual ? unusual : lt_value_text(arena, LT_STRING, cell.text);
}

static bool is_text(const struct lt_field *field)
{
    return lt_type_required(field->type)->kind == LT_TYPE_STRING ||
           lt_type_required(field->type)->kind == LT_TYPE_BYTES;
}

/* `*value` is NULL for a cell that is empty. */
static bool read_cell(const struct lt_conversion *conversion, const struct lt_field *field, struct lt_cell cell,
                      char separator, const struct lt_value **value)
{
    const struct lt_type *type = lt_type_required(field->type);
    bool is_empty =
        is_text(field) ? !cell.text.size && !cell.is_quoted && type != field->type : !lt_text_trim(cell.text).size;
    *value = NULL;
    if (is_empty)
        return true;
    *value = lt_type_is_scalar(type)
                 ? read_scalar(conversion->arena, type, cell, separator)
                 : lt_json_read(conversion->arena, cell.text, conversion->limits, conversion->error);
    if (!*value)
        lt_error_locate(conversion->error, "%s: expected JSON", field->name);
    else if ((*value)->kind == LT_STRING && (!lt_is_utf8(cell.text) || strlen(cell.text.data) != cell.text.size))
        return lt_fail(conversion->error, LT_INVALID_INPUT,
                       "%s: the text is not UTF-8; save it as that, in Excel as \"CSV UTF-8\"", field->name);
    return *value != NULL;
}

static bool add_record(const struct lt_csv_reader *reader, const struct lt_row *row, struct lt_buffer *out,
                       const struct lt_conversion *conversion)
{
    const struct lt_type *type = reader->layout->type;
    const struct lt_value **values = LT_NEW_ARRAY(conversion->arena, const struct lt_value *, type->field_count);
    if (row->count != reader->column_count)
        return lt_fail(conversion->error, LT_INVALID_INPUT, "expected %zu cell%s, found %zu", reader->column_count,
                       reader->column_count == 1 ? "" : "s", row->count);
    for (size_t i = 0; i < row->count; i++) {
        size_t index = reader->columns[i];
        if (!read_cell(conversion, &type->fields[index], row->cells[i], reader->separator, &values[index]))
            return false;
    }
    return lt_record_encode_fields(out, reader->layout, values, conversion);
}

/* The index of the field that the cell names, or else their count. Case counts only where it must. */
static size_t field_named(const struct lt_type *type, struct lt_cell cell)
{
    const struct lt_field *exact = lt_type_field(type, cell.text.data);
    size_t index = 0;
    while (!exact && index < type->field_count &&
           !lt_text_is_any_case(lt_text_trim(cell.text), type->fields[index].name))
        index++;
    return exact ? (size_t)(exact - type->fields) : index;
}

static size_t count_names(const struct lt_type *type, const struct lt_row *row)
{
    size_t count = 0;
    for (size_t i = 0; i < row->count && i <= type->field_count; i++)
        count += field_named(type, row->cells[i]) < type->field_count;
    return count;
}

static bool is_record(const struct lt_csv_reader *reader, const struct lt_row *row, char separator,
                      struct lt_arena *arena)
{
    struct lt_csv_reader trial = *reader;
    struct lt_buffer bytes = {0};
    trial.separator = separator;
    bool fits =
        add_record(&trial, row, &bytes,
                   &(struct lt_conversion){arena, &(struct lt_error){arena}, &lt_default_limits, LT_FROM_CALLER});
    lt_buffer_free(&bytes);
    return fits;
}

/* That with which the row is a header; or else a record; or else has the right number of cells, or at least several. */
static char choose_separator(const struct lt_csv_reader *reader, struct lt_text text, struct lt_arena *arena)
{
    const struct lt_type *type = reader->layout->type;
    char best = ',';
    size_t best_score = 0;
    /* A lone cell has no separator to go by, and its comma is more likely a slip than a decimal point. */
    for (const char *each = type->field_count > 1 ? ",;\t" : ""; *each; each++) {
        struct lt_row row;
        if (!lt_csv_cut(arena, text, *each, type->field_count + 1, &row))
            continue;
        size_t score = 8 * count_names(type, &row) + (is_record(reader, &row, *each, arena) ? 4 : 0) +
                       (row.count == type->field_count ? 2 : row.count > 1);
        if (score > best_score) {
            best = *each;
            best_score = score;
        }
    }
    return best;
}

static bool map_header(struct lt_csv_reader *reader, const struct lt_row *row, struct lt_error *error)
{
    const struct lt_type *type = reader->layout->type;
    bool *is_named = LT_NEW_ARRAY(error->arena, bool, type->field_count + 1);
    for (size_t i = 0; i < row->count && i <= type->field_count; i++) {
        size_t index = field_named(type, row->cells[i]);
        if (index == type->field_count || is_named[index])
            return lt_fail(error, LT_INVALID_INPUT, "the header has %s%s", lt_quote(error->arena, row->cells[i].text),
                           is_named[index] ? " twice" : ", which the layout lacks");
        is_named[reader->columns[i] = index] = true;
    }
    for (size_t i = 0; i < type->field_count; i++)
        if (!is_named[i] && type->fields[i].type->kind != LT_TYPE_OPTIONAL)
            return lt_fail(error, LT_INVALID_INPUT, "the header lacks %s", type->fields[i].name);
    reader->column_count = row->count;
    return true;
}

static bool has_typed_field(const struct lt_type *type)
{
    for (size_t i = 0; i < type->field_count; i++)
        if (!is_text(&type->fields[i]))
            return true;
    return false;
}

/* Whether it is all words, where the layout has no place for those, and no name of the layout's is out of its place. */
static bool has_other_names(const struct lt_csv_reader *reader, const struct lt_row *row, struct lt_arena *arena)
{
    const struct lt_type *type = reader->layout->type;
    struct lt_conversion conversion = {arena, &(struct lt_error){arena}, &lt_default_limits, LT_FROM_CALLER};
    for (size_t i = 0; row->count == type->field_count && i < row->count; i++) {
        const struct lt_type *own = lt_type_required(type->fields[i].type);
        struct lt_text word = lt_text_trim(row->cells[i].text);
        size_t named = field_named(type, row->cells[i]);
        const struct lt_value *value;
        if (!word.size || !(lt_is_letter(word.data[0]) || word.data[0] & 0x80) || (named < row->count && named != i))
            return false;
        if (is_text(&type->fields[i]))
            continue;
        if (read_cell(&conversion, &type->fields[i], row->cells[i], ',', &value) &&
            lt_convert(&conversion, own, value, NULL, &value))
            return false;
    }
    return row->count == type->field_count && has_typed_field(type);
}

/* LT_CSV_ROW where the first row is a record; LT_CSV_NO_ROW where it is a header. */
static enum lt_csv_result read_first(struct lt_csv_reader *reader, const struct lt_row *row, struct lt_arena *arena,
                                     struct lt_error *error)
{
    const struct lt_type *type = reader->layout->type;
    size_t names = count_names(type, row);
    if (names < row->count && has_other_names(reader, row, arena)) {
        if (reader->notice)
            reader->notice(lt_arena_format(
                arena, "line %ld is taken as a header, and its columns in the layout's order", reader->line));
        return LT_CSV_NO_ROW;
    }
    if (2 * names < row->count && names < type->field_count)
        return LT_CSV_ROW;
    if (names < row->count && has_typed_field(type) && is_record(reader, row, reader->separator, arena))
        return LT_CSV_ROW;
    return map_header(reader, row, error) ? LT_CSV_NO_ROW : LT_CSV_BAD;
}

static bool is_bare(struct lt_text text, char separator)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] != separator)
            return false;
    return true;
}

/* Some programs end each cell with the separator, and so the last one too. */
static void drop_empty_end(struct lt_row *row, size_t count, size_t most)
{
    const struct lt_cell *last = row->count <= most ? &row->cells[row->count - 1] : NULL;
    row->count -= row->count > count && last && !last->text.size && !last->is_quoted;
}

static bool cut(const struct lt_csv_reader *reader, struct lt_text text, struct lt_row *row,
                const struct lt_conversion *conversion)
{
    return lt_csv_cut(conversion->arena, text, reader->separator, reader->layout->type->field_count + 1, row) ||
           lt_fail(conversion->error, LT_INVALID_INPUT,
                   "text follows a closing quote; write a quote within quotes twice");
}

bool lt_csv_read_strictly(const struct lt_layout *layout, struct lt_text row, struct lt_buffer *out,
                          const struct lt_conversion *conversion)
{
    struct lt_csv_reader reader = {layout, .separator = ','};
    reader.columns = LT_NEW_ARRAY(conversion->arena, size_t, layout->type->field_count);
    for (; reader.column_count < layout->type->field_count; reader.column_count++)
        reader.columns[reader.column_count] = reader.column_count;
    struct lt_row cells;
    return cut(&reader, row, &cells, conversion) && add_record(&reader, &cells, out, conversion);
}

/* Whether it has the form of 1.500, which with semicolons could be a thousand and a half. */
static bool may_mark_thousands(struct lt_text word)
{
    word = lt_text_from(word, lt_text_starts_with(word, "-"));
    size_t leading = strspn(word.data, DIGITS);
    return leading && leading <= GROUP && word.data[0] != '0' && word.size == leading + 1 + GROUP &&
           word.data[leading] == '.' && strspn(word.data + leading + 1, DIGITS) == GROUP;
}

/* Such a point is a decimal point only where the field may have a fraction, and the input has no decimal comma. */
static bool check_points(struct lt_csv_reader *reader, const struct lt_row *row, struct lt_error *error)
{
    for (size_t i = 0; reader->separator == ';' && row->count == reader->column_count && i < row->count; i++) {
        const struct lt_field *field = &reader->layout->type->fields[reader->columns[i]];
        enum lt_type_kind kind = lt_type_required(field->type)->kind;
        struct lt_text word = lt_text_trim(row->cells[i].text);
        bool has_fraction = kind == LT_TYPE_DOUBLE || kind == LT_TYPE_DECIMAL;
        if ((kind == LT_TYPE_INT || kind == LT_TYPE_LONG) && may_mark_thousands(word))
            return lt_fail(error, LT_INVALID_INPUT, "%s: the point in %s may mark thousands" WITHOUT_MARKS, field->name,
                           lt_quote(error->arena, word));
        if (has_fraction && !reader->line_with_point && may_mark_thousands(word))
            reader->line_with_point = reader->line;
        if (has_fraction && !reader->line_with_comma && memchr(word.data, ',', word.size))
            reader->line_with_comma = reader->line;
    }
    return !reader->line_with_comma || !reader->line_with_point ||
           lt_fail(error, LT_INVALID_INPUT,
                   "line %ld has a decimal comma, so the point on line %ld may mark thousands" WITHOUT_MARKS,
                   reader->line_with_comma, reader->line_with_point);
}

static bool has_lone_cell(const struct lt_row *row, size_t most)
{
    for (size_t i = 1; i < row->count && i < most; i++)
        if (row->cells[i].text.size)
            return false;
    return true;
}

/* LT_CSV_NO_ROW for one that holds no record. */
static enum lt_csv_result read_row(struct lt_csv_reader *reader, struct lt_text text, struct lt_buffer *out,
                                   const struct lt_conversion *conversion)
{
    const struct lt_type *type = reader->layout->type;
    struct lt_row row;
    if (!reader->separator && text.size == strlen("sep=;") && lt_text_starts_with(text, "sep=")) {
        reader->separator = text.data[text.size - 1];
        return LT_CSV_NO_ROW;
    }
    bool is_first = !reader->columns;
    if (is_first)
        reader->columns = lt_allocate(type->field_count * sizeof *reader->columns);
    for (; is_first && reader->column_count < type->field_count; reader->column_count++)
        reader->columns[reader->column_count] = reader->column_count;
    if (!reader->separator)
        reader->separator = choose_separator(reader, text, conversion->arena);
    if (!cut(reader, text, &row, conversion))
        return LT_CSV_BAD;
    drop_empty_end(&row, reader->column_count, type->field_count + 1);
    if (is_bare(text, reader->separator) && !is_record(reader, &row, reader->separator, conversion->arena))
        return LT_CSV_NO_ROW;
    if (!check_points(reader, &row, conversion->error))
        return LT_CSV_BAD;
    enum lt_csv_result result = is_first ? read_first(reader, &row, conversion->arena, conversion->error) : LT_CSV_ROW;
    if (result != LT_CSV_ROW || add_record(reader, &row, out, conversion))
        return result;
    if (type->field_count > 1 && has_lone_cell(&row, type->field_count) && is_first)
        conversion->error->reason = lt_arena_format(conversion->error->arena, "%s; if this line is a title, remove it",
                                                    conversion->error->reason);
    return LT_CSV_BAD;
}

enum lt_csv_result lt_csv_read(struct lt_csv_reader *reader, struct lt_buffer *out, struct lt_error *error)
{
    enum lt_csv_result result;
    for (struct lt_text text; (result = lt_csv_next_row(reader, &text, error)) == LT_CSV_ROW;) {
        struct lt_conversion conversion = {lt_arena_new(), error, &lt_default_limits, LT_FROM_CALLER};
        result = read_row(reader, text, out, &conversion);
        lt_arena_free(conversion.arena);
        if (result != LT_CSV_NO_ROW)
            break;
    }
    if (result == LT_CSV_BAD)
        lt_error_locate(error, "line %ld", reader->line);
    return result;
}
