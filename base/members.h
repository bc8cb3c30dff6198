/* A structure as a record, and back, by a table of its members. The record leaves out what is false, 0, NULL or no
 * bytes, so one that was stored before the table had a member still reads. Neither way copies a text or a value. */
#ifndef LT_BASE_MEMBERS_H
#define LT_BASE_MEMBERS_H

#include "base/value.h"

struct lt_member_place {
    const char *name; /* in the record */
    size_t offset;    /* in the structure */
    enum {
        LT_FLAG_MEMBER,   /* bool */
        LT_NUMBER_MEMBER, /* int64_t */
        LT_STRING_MEMBER, /* const char * */
        LT_BYTES_MEMBER,  /* struct lt_text */
        LT_VALUE_MEMBER,  /* const struct lt_value * */
    } kind;
};

struct lt_value *lt_members_describe(struct lt_arena *arena, const void *structure,
                                     const struct lt_member_place *places, size_t count);
/* Sets every member of the table. `record` may be NULL. */
void lt_members_restore(void *structure, const struct lt_value *record, const struct lt_member_place *places,
                        size_t count);

#endif
