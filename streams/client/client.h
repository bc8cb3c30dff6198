/* One end of a stream, for a program that waits. It negotiates, and after any break negotiates again and goes on from
 * where the server stands. One thread, which is no loop's, uses it at a time.
 *
 * Each function that talks to the server tries until `deadline`, or until it has failed for `patience`. It then fails
 * with LT_TIMEOUT and has lost nothing, so it may be called again. The error lasts until the next failure. */
#ifndef LT_STREAMS_CLIENT_CLIENT_H
#define LT_STREAMS_CLIENT_CLIENT_H

#include "base/clock.h"
#include "client/blocking.h"
#include "streams/frames.h"

/* What the server has answered. */
struct lt_stream_terms {
    struct lt_arena *arena;
    const struct lt_value *answer; /* NULL before the first, and after the close */
    struct lt_stream_token token;
    const struct lt_layout *layout; /* or NULL */
    const char *frames_url;         /* NULL for plain SOAP */
    struct lt_tls_client tls;
    bool is_secured;
    bool is_compressed;
    bool allows_gaps;
    int64_t position;
    int64_t window;
    int64_t largest;
    int64_t lifetime;
};

/* Its owner sets the first group, and all that they point to outlives it. */
struct lt_stream_client {
    struct lt_blocking *blocking;
    const char *root;
    const struct lt_contract *contract;
    struct lt_access access;
    const struct lt_policy *policy;   /* or NULL */
    void (*notice)(const char *text); /* of a change that its user may want to know of; may be NULL */
    int64_t deadline;                 /* by lt_steady_now() */
    int64_t patience;

    struct lt_error error;
    bool receives;
    struct lt_stream_terms terms;
    int64_t position; /* the last record that is on the server's disk; or the offset up to which it has received */

    /* Its own. */
    struct lt_arena *arena;
    struct lt_value *offer;
    const struct lt_value *prefixes; /* for the next XPath filter */
    int64_t batch;
    unsigned char key[LT_STREAM_KEY_SIZE];
    bool has_begun;
    bool is_broken;
    int64_t failures; /* in a row */
    int64_t failing_since;
    struct lt_stream_trip *trip;
    struct lt_stream_sender *sender;
    struct lt_stream_receiver *receiver;
};

/* client.c */

/* Its patience and its deadline have no end. Freeing it does not close the stream. */
struct lt_stream_client *lt_stream_client_new(void);
void lt_stream_client_free(struct lt_stream_client *client);

/* The client's error, emptied. */
struct lt_error *lt_stream_error(struct lt_stream_client *client);

/* offer.c */

/* Sets a part of the next offer, by the names of docs/streams.md. */
bool lt_stream_set(struct lt_stream_client *client, const char *option, const char *text);

/* link.c */

bool lt_stream_begin(struct lt_stream_client *client, bool receives, const char *topic);

/* Offers anew, with what has been set since. A sender flushes first. */
bool lt_stream_renegotiate(struct lt_stream_client *client);

/* Likewise. */
bool lt_stream_close(struct lt_stream_client *client);

/* Needs no stream. It is tried once, as a repeat would be a second link. */
bool lt_stream_link(struct lt_stream_client *client, const char *topic, const char *successor);

/* sender.c */

/* Takes the bytes of one record, or fails and takes nothing. It leaves with a later write, or with the next flush. */
bool lt_stream_write(struct lt_stream_client *client, struct lt_text record);

/* Returns once all that was written is on the server's disk. With nothing to send, it keeps the stream alive. */
bool lt_stream_flush(struct lt_stream_client *client);

bool lt_stream_is_flushed(const struct lt_stream_client *client);

/* receiver.c */

/* The next record, as a run of one, which lasts until the next call. */
bool lt_stream_read(struct lt_stream_client *client, struct lt_record_run *record);

/* Whether that may have to wait for the server. */
bool lt_stream_is_drained(const struct lt_stream_client *client);

#endif
