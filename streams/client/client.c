#include "streams/client/client.h"

#include <openssl/rand.h>
#include <stdlib.h>

#include "base/identity.h"
#include "streams/client/parts.h"

struct lt_error *lt_stream_error(struct lt_stream_client *client)
{
    if (client->error.arena && !client->error.kind && !lt_arena_held(client->error.arena))
        return &client->error;
    lt_arena_free(client->error.arena);
    client->error = (struct lt_error){lt_arena_new()};
    return &client->error;
}

void lt_stream_tell(const struct lt_stream_client *client, const char *format, ...)
{
    struct lt_arena *scratch = lt_arena_new();
    va_list arguments;
    va_start(arguments, format);
    const char *text = lt_arena_vformat(scratch, format, arguments);
    va_end(arguments);
    if (client->notice)
        client->notice(text);
    lt_arena_free(scratch);
}

struct lt_stream_client *lt_stream_client_new(void)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_stream_client *client = LT_NEW(arena, struct lt_stream_client);
    *client = (struct lt_stream_client){
        .deadline = INT64_MAX, .patience = INT64_MAX, .arena = arena, .offer = lt_record_new(arena), .batch = 1};
    if (RAND_bytes(client->key, sizeof client->key) != 1)
        abort();
    lt_record_add(
        arena, client->offer, "keyDigest",
        lt_value_string(arena, lt_digest(arena, (struct lt_text){(const char *)client->key, sizeof client->key})));
    lt_stream_set(client, "representation", "binary,xml");
    lt_stream_set(client, "transport", "tcp,http");
    lt_stream_set(client, "privacy", "none,tls");
    lt_stream_set(client, "links", "follow");
    return client;
}

void lt_stream_client_free(struct lt_stream_client *client)
{
    lt_trip_drop(client);
    lt_stream_sender_free(client->sender);
    lt_stream_receiver_free(client->receiver);
    lt_arena_free(client->terms.arena);
    lt_arena_free(client->error.arena);
    lt_arena_free(client->arena);
}
