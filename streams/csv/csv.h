/* Records as rows of CSV (RFC 4180), and as the programs that people use write it. There is no I/O here. */
#ifndef LT_STREAMS_CSV_CSV_H
#define LT_STREAMS_CSV_CSV_H

#include "base/layout/layout.h"

enum {
    LT_LONGEST_ROW = 64 * 1024 * 1024
};

/* It starts zeroed but for the first group. */
struct lt_csv_reader {
    const struct lt_layout *layout;
    void (*notice)(const char *text); /* may be NULL */
    struct lt_buffer input;           /* to which its owner adds, once lt_csv_read() has found no row */
    bool has_ended;                   /* no more will be added */

    int64_t line; /* on which the last row began */

    /* Its own. */
    int64_t lines; /* before `start` */
    size_t start;  /* of the next row */
    size_t scanned;
    int state;
    bool follows_return;
    bool has_begun;
    char separator;
    size_t *columns; /* for each, the index of its field; NULL before the first row */
    size_t column_count;
    int64_t line_with_comma; /* the first with a decimal comma, or 0 */
    int64_t line_with_point; /* the first with a point that could mark thousands, or 0 */
};

enum lt_csv_result {
    LT_CSV_ROW,
    LT_CSV_NO_ROW, /* for now, or for good if the input has ended */
    LT_CSV_BAD,
};

/* Adds the next row's record to `out`. The reason for a bad one begins with its line. */
enum lt_csv_result lt_csv_read(struct lt_csv_reader *reader, struct lt_buffer *out, struct lt_error *error);

/* The same for one whole row, with commas and the layout's order, where nothing is to be guessed. */
bool lt_csv_read_strictly(const struct lt_layout *layout, struct lt_text row, struct lt_buffer *out,
                          const struct lt_conversion *conversion);

void lt_csv_reader_free(struct lt_csv_reader *reader);

/* Each adds a line. `record` is one that lt_record_decode() has made, with `keeps_json` false. */
void lt_csv_write_header(struct lt_buffer *out, const struct lt_layout *layout);
void lt_csv_write(struct lt_buffer *out, const struct lt_layout *layout, const struct lt_value *record);

#endif
