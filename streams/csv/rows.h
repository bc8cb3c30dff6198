/* Cuts a reader's input into rows and cells. */
#ifndef LT_STREAMS_CSV_ROWS_H
#define LT_STREAMS_CSV_ROWS_H

#include "streams/csv/csv.h"

struct lt_cell {
    struct lt_text text; /* ends with a NUL */
    bool is_quoted;
};

struct lt_row {
    struct lt_cell *cells;
    size_t count; /* which may be more than were kept */
};

/* The next line that is not blank, or as many as a quoted cell spans. It lasts until more input is added. */
enum lt_csv_result lt_csv_next_row(struct lt_csv_reader *reader, struct lt_text *row, struct lt_error *error);

/* Keeps `most` cells. False where something follows a closing quote. */
bool lt_csv_cut(struct lt_arena *arena, struct lt_text text, char separator, size_t most, struct lt_row *row);

#endif
