/* The row of a sequence's state, which sequences.c and replies.c share. It also holds the latest reply, if that is
 * small: a caller that acknowledges each reply with its next request then costs one row's update, and no other. */
#ifndef LT_STORE_TABLES_SEQUENCES_H
#define LT_STORE_TABLES_SEQUENCES_H

#include "store/sequences.h"
#include "store/tables/operations.h"

struct lt_state_row {
    int64_t key;
    struct lt_sequence_state state;
    int64_t older_count; /* of its replies, in their own table */
    struct lt_latest_reply {
        int64_t number; /* of its request; 0 for none. Its own is the last that was used. */
        const char *job;
        struct lt_text content;
    } latest;
};

/* Its state is zeroed where there is none. */
struct lt_state_row lt_tables_get_state(struct lt_database *database, int64_t key);
void lt_tables_put_state(struct lt_database *database, struct lt_state_row *row);

/* These change the row, which is to be put afterwards. Adding is false where there is no room. */
bool lt_tables_add_reply(struct lt_database *database, struct lt_state_row *row, struct lt_sequence_record *record);
void lt_tables_settle_replies(struct lt_database *database, struct lt_state_row *row, struct lt_range numbers);
void lt_tables_end_replies(struct lt_database *database, struct lt_state_row *row);

/* Whether the inbox has a request whose reply only this sequence knows. */
bool lt_tables_owes_reply(struct lt_database *database, int64_t key);

void lt_tables_reply_operation(struct lt_database *database, struct lt_operation *operation);

#endif
