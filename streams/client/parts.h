/* What the files behind streams/client/client.h share. */
#ifndef LT_STREAMS_CLIENT_PARTS_H
#define LT_STREAMS_CLIENT_PARTS_H

#include "streams/client/client.h"

enum {
    LT_TIME_FOR_AN_ANSWER = 30 * 1000 /* beyond any wait that was asked for */
};

/* Each but the first comes with the client's error. */
enum lt_attempt_result {
    LT_ATTEMPT_WORKED,
    LT_ATTEMPT_GOES_ON, /* the deadline has come first */
    LT_ATTEMPT_WAS_EARLY,
    LT_ATTEMPT_BROKE,
    LT_ATTEMPT_WAS_REFUSED,
};

/* client.c */

void lt_stream_tell(const struct lt_stream_client *client, const char *format, ...) LT_PRINTF(2, 3);

/* schema.c: `path` is an XSD or a WSDL. An element with no namespace gets that file's. All is in the error's arena. */
const struct lt_layout *lt_layout_of_schema(const char *path, struct lt_name *element, struct lt_error *error);

/* answer.c */

bool lt_stream_offers(const struct lt_value *offer, const char *field, const char *word);

/* `terms` has its arena and the answer. */
bool lt_stream_read_answer(struct lt_stream_client *client, struct lt_stream_terms *terms);

/* link.c */

/* One SOAP call, whose response is in `arena`. */
enum lt_attempt_result lt_stream_ask(struct lt_stream_client *client, struct lt_arena *arena, const char *operation,
                                     const struct lt_value *request, const struct lt_value **response);

/* A request with the stream's context. */
struct lt_value *lt_stream_request(const struct lt_stream_client *client, struct lt_arena *arena);

/* Notes how an attempt went. After a failure, it pauses and says whether to make another. */
bool lt_stream_goes_on(struct lt_stream_client *client, enum lt_attempt_result result);

/* Whether the last failure was that the stream's context has ended. */
static inline bool lt_stream_was_gone(const struct lt_stream_client *client)
{
    return client->error.kind &&
           (lt_same(client->error.code, "UnknownContext") || lt_same(client->error.code, "InvalidContext"));
}

/* Asks in frames for the position. */
enum lt_attempt_result lt_stream_probe(struct lt_stream_client *client);

/* Negotiates, if the stream is broken. */
bool lt_stream_mend(struct lt_stream_client *client);

/* trip.c: a client has one request of frames under way at most. */

/* Begins its body. */
struct lt_buffer lt_trip_body(const struct lt_stream_client *client);

/* Takes over `body`. */
void lt_trip_start(struct lt_stream_client *client, struct lt_buffer *body, int64_t timeout);

/* Waits until more of the reply has come, and adds that; or until it has ended, and then frees the trip. */
enum lt_attempt_result lt_trip_read(struct lt_stream_client *client, struct lt_buffer *frames, int64_t deadline);

/* Reads a reply that is a POSITION, into the terms. */
enum lt_attempt_result lt_trip_read_position(struct lt_stream_client *client, int64_t deadline);

bool lt_trip_has_ended(struct lt_stream_trip *trip);

/* Ends it, if there is one. */
void lt_trip_drop(struct lt_stream_client *client);

/* sender.c and receiver.c; each takes NULL. */

void lt_stream_sender_free(struct lt_stream_sender *sender);
void lt_stream_receiver_free(struct lt_stream_receiver *receiver);

/* Forgets what has come and has not been read. */
void lt_stream_receiver_rewind(struct lt_stream_receiver *receiver);

#endif
