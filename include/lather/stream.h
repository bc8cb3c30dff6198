/* liblather's streams: records go into a topic, or come out of one, in the quickest form that both sides have.
 *
 * A timeout is in milliseconds, or LATHER_FOR_EVER. Until it ends, a function rides out any break, with no gap and no
 * repeat. After LATHER_TIMED_OUT nothing is lost, and the same call may be made again. LATHER_REFUSED is a wrong
 * argument or record, and LATHER_FAILED the server's fault. One thread uses a stream at a time. It has a thread of its
 * own, which a forked process lacks.
 *
 * Later versions add to this interface, and never change or remove anything. */
#ifndef LATHER_STREAM_H
#define LATHER_STREAM_H

#include "lather.h"

typedef struct lather_stream lather_stream;

enum lather_direction {
    LATHER_SEND = 0,
    LATHER_RECEIVE = 1
};

LATHER_API lather_stream *lather_stream_new(void);

/* Sets a part of the offer, before it is opened or renegotiated. The options are those of `lather stream`, without
 * their dashes: layout, type, schema, element, headers, representation, transport, compression, reliability, privacy,
 * lifetime, resume, batch, from, links, namespace, sql, xpath, regex and tags. */
LATHER_API enum lather_status lather_stream_set(lather_stream *stream, const char *option, const char *value);

/* `url` is the server's root. `settings` is the path of a YAML file, or NULL; it may have a `soap` component's keys
 * security, auth, tls, trust and proxy. After a failure it may be called again. */
LATHER_API enum lather_status lather_stream_open(lather_stream *stream, const char *url, const char *settings,
                                                 enum lather_direction direction, const char *topic, int64_t timeout);

/* Changes the terms in flight, to what has been set since. A sender flushes first. */
LATHER_API enum lather_status lather_stream_renegotiate(lather_stream *stream, int64_t timeout);

/* Takes a record, or on failure does not. It leaves with a later write or the next flush, so flush before a pause. */
LATHER_API enum lather_status lather_stream_write(lather_stream *stream, const lather_value *record, int64_t timeout);

/* The same for a record that is in the bytes of the wire format already. */
LATHER_API enum lather_status lather_stream_write_bytes(lather_stream *stream, const void *record, size_t size,
                                                        int64_t timeout);

/* Returns once all that was written is on the server's disk. With nothing to send, it keeps the stream alive. */
LATHER_API enum lather_status lather_stream_flush(lather_stream *stream, int64_t timeout);

/* Sets `*record` to the next, in `arena`, or on failure to NULL. */
LATHER_API enum lather_status lather_stream_read(lather_stream *stream, lather_arena *arena, int64_t timeout,
                                                 const lather_value **record);

/* The same as bytes, which last until the next call, and have the layout that the term `layout` then gives. */
LATHER_API enum lather_status lather_stream_read_bytes(lather_stream *stream, int64_t timeout, const void **record,
                                                       size_t *size);

/* How many of a sender's records are on the server's disk; or the offset up to which a receiver has had all. */
LATHER_API int64_t lather_stream_position(const lather_stream *stream);

/* What has been agreed: context, layout, representation, transport, compression, reliability or security. NULL where
 * there is no such term. It lasts until the next call that has a timeout. */
LATHER_API const char *lather_stream_term(const lather_stream *stream, const char *name);

/* Makes `successor` the topic that this one's receivers go on to. A sender flushes first. It is tried once. */
LATHER_API enum lather_status lather_stream_link(lather_stream *stream, const char *successor, int64_t timeout);

/* Flushes a sender, and ends the stream. */
LATHER_API enum lather_status lather_stream_close(lather_stream *stream, int64_t timeout);

/* These describe the stream's last call, and last until its next. They are empty after a success. */
LATHER_API const char *lather_stream_error_code(const lather_stream *stream);
LATHER_API const char *lather_stream_error_reason(const lather_stream *stream);

/* It neither flushes nor closes. Takes NULL. */
LATHER_API void lather_stream_free(lather_stream *stream);

#endif
