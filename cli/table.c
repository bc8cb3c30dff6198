#include "cli/table.h"

#include <stdio.h>

#include "base/json.h"
#include "base/quantity.h"
#include "base/scalar.h"

enum {
    SECOND = 1000,
    GAP = 2,
    WIDEST_CELL = 100, /* bytes, in a table */
    HEADING_WIDTH = 10,
};

const char *lt_show_age(struct lt_arena *arena, const struct lt_value *value)
{
    return lt_duration_text(arena, value->integer - (value->integer > SECOND ? value->integer % SECOND : 0));
}

static const char *join(struct lt_arena *arena, const struct lt_value *words, const char *separator)
{
    struct lt_buffer text = {0};
    for (size_t i = 0; i < words->list.count; i++)
        lt_buffer_format(&text, "%s%s", i ? separator : "", words->list.items[i]->text.data);
    return lt_buffer_finish(&text, arena).data;
}

const char *lt_show_with_commas(struct lt_arena *arena, const struct lt_value *words)
{
    return join(arena, words, ",");
}

const char *lt_show_with_spaces(struct lt_arena *arena, const struct lt_value *words)
{
    return join(arena, words, " ");
}

static const char *cell_of(struct lt_arena *arena, const struct lt_column *column, const struct lt_value *record,
                           size_t most)
{
    const struct lt_value *value = lt_record_get(record, column->field);
    if (!value)
        return "-";
    struct lt_text text = column->show             ? lt_text_of(column->show(arena, value))
                          : value->kind >= LT_LIST ? lt_json_text(arena, value)
                                                   : lt_scalar_text(arena, value);
    struct lt_buffer cell = {0};
    if (lt_buffer_add_printable(&cell, text, most) < text.size)
        lt_buffer_add_string(&cell, "...");
    return text.size ? lt_buffer_finish(&cell, arena).data : "-";
}

static int width_of(const char *cell)
{
    struct lt_text text = lt_text_of(cell);
    int width = 0;
    for (size_t at = 0; at < text.size; width++)
        lt_utf8_next(text, &at);
    return width;
}

void lt_print_table(const struct lt_invocation *invocation, const struct lt_column *columns,
                    const struct lt_value *records)
{
    if (lt_option(invocation, "json", NULL)) {
        lt_print_json(records);
        return;
    }
    struct lt_arena *arena = invocation->arena;
    size_t count = 1;
    while (columns[count].heading)
        count++;
    size_t total = count * (records->list.count + 1);
    const char **cells = LT_NEW_ARRAY(arena, const char *, total);
    int *widths = LT_NEW_ARRAY(arena, int, count);
    for (size_t i = 0; i < total; i++) {
        size_t at = i % count;
        cells[i] = i < count ? columns[at].heading
                             : cell_of(arena, &columns[at], records->list.items[i / count - 1], WIDEST_CELL);
        if (widths[at] < width_of(cells[i]))
            widths[at] = width_of(cells[i]);
    }
    for (size_t i = 0; i < total; i++) {
        if (i % count == count - 1)
            puts(cells[i]);
        else
            printf("%s%*s", cells[i], widths[i % count] - width_of(cells[i]) + GAP, "");
    }
}

void lt_print_record(const struct lt_invocation *invocation, const struct lt_column *columns,
                     const struct lt_value *record)
{
    if (lt_option(invocation, "json", NULL)) {
        lt_print_json(record);
        return;
    }
    for (const struct lt_column *column = columns; column->heading; column++)
        if (lt_record_get(record, column->field))
            printf("%-*s %s\n", HEADING_WIDTH, column->heading, cell_of(invocation->arena, column, record, SIZE_MAX));
}
