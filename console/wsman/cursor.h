/* Where an enumeration stands. All of that is in the EnumerationContext, so the server keeps nothing, and any node goes
 * on with it. A caller who forges one gains nothing, since each Pull has its own rights. */
#ifndef LT_CONSOLE_WSMAN_CURSOR_H
#define LT_CONSOLE_WSMAN_CURSOR_H

#include "console/wsman/call.h"
#include "eventing/match/selector.h"

struct lt_cursor {
    int64_t id;
    int64_t expires_at;
    const char *mode;           /* the EnumerationMode, or NULL */
    struct lt_value *selectors; /* a record of strings */
    struct lt_filter filter;    /* `text` is NULL for none */
    const char *page;           /* that the listing is to be asked for, or NULL */
    const char *last_key;       /* that was passed, in a listing whose pages cannot be cut; or NULL */
};

/* cursor.c. These make faults as call.h says; reading also sets the call's resource. */
char *lt_cursor_write(const struct lt_wsman_call *call, const struct lt_cursor *cursor);
bool lt_cursor_read(struct lt_wsman_call *call, const char *context, struct lt_cursor *cursor);
void lt_cursor_release(const struct lt_wsman_call *call, const struct lt_cursor *cursor);

/* One Pull's reading of the listing. */
struct lt_scan {
    struct lt_wsman_call call;
    struct lt_cursor cursor;
    int64_t most; /* resources to take; with 0, the listing is only tried */
    int64_t room; /* bytes for them */
    struct lt_stub_call *stub;
    enum lt_move (*answer)(struct lt_scan *scan);

    /* The results. */
    struct lt_buffer items;
    int64_t count;
    bool is_at_end;

    /* Its own. */
    struct lt_selector *selector;
    struct lt_value *wanted; /* the selectors that the listing has no input for */
    struct lt_value *request;
    int asks;
    bool is_full;
};

/* scan.c. Moves the cursor, and returns the move of `answer`, or as lt_stub_ask() does. */
enum lt_move lt_scan_run(struct lt_scan *scan);

#endif
