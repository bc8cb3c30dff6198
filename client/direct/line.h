/* Plain HTTP/1.1 over connections of our own, for a relay: libcurl takes longer over a small call than all the rest of
 * its way. A line is one connection, which carries one call at a time. All of it belongs to one loop. */
#ifndef LT_CLIENT_DIRECT_LINE_H
#define LT_CLIENT_DIRECT_LINE_H

#include <http_parser.h>

#include "base/link.h"
#include "client/round_trip.h"
#include "io/lookup.h"

/* It lives in the arena of its outcome's error. */
struct lt_direct_call {
    struct lt_round_trip *trip;
    struct lt_buffer head;       /* of the request */
    struct lt_direct_line *line; /* or NULL */
    struct lt_lookup *lookup;
    struct lt_addresses *addresses;
    size_t next_address;
    struct lt_timer timer; /* while it connects */
    bool has_left;

    http_parser parser;
    struct lt_buffer field; /* that is being read: its name, and then its value */
    size_t name_size;
    bool is_in_value;
    bool has_head;
    bool is_whole;
    bool is_doubtful; /* a field's name is malformed, so the peer may see the reply's end elsewhere */
    int64_t head_size;
};

/* These are line.c's. The first sends the request on a line that is open, or else on a new one. */
void lt_direct_line_carry(struct lt_direct_call *call);

/* Parts the call from its line, which is closed unless it `may_be_kept`, and has nothing left to write. */
void lt_direct_line_release(struct lt_direct_call *call, bool may_be_kept);

/* These are call.c's. Empty `bytes` are the end of the connection. Each may end the call. */
void lt_direct_call_read(struct lt_direct_call *call, struct lt_text bytes);
void lt_direct_call_lose(struct lt_direct_call *call, const char *complaint);

#endif
