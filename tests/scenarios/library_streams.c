/* Takes liblather's streams through their states, and prints what each call gives. It waits for a line on stdin
 * wherever the test has something to do. Usage: library_streams URL SETTINGS */
#include <lather/stream.h>
#include <stdio.h>
#include <string.h>

enum {
    PATIENCE = 30000
};

static void report(const char *what, const lather_stream *stream, enum lather_status status)
{
    printf("%s: %d %s\n", what, status, status == LATHER_REFUSED ? lather_stream_error_reason(stream) : "");
}

static void pause_for_test(void)
{
    puts("pause");
    fflush(stdout);
    getchar();
}

static enum lather_status write_json(lather_stream *stream, const char *json)
{
    lather_arena *arena = lather_arena_new();
    enum lather_status status = lather_stream_write(stream, lather_json_read(arena, json, strlen(json)), PATIENCE);
    lather_arena_free(arena);
    return status;
}

static void send_records(lather_stream *stream, char **arguments)
{
    static const unsigned char signalling_nan[] = {2, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0xF4, 0x7F};
    report("early", stream, lather_stream_flush(stream, 0));
    report("option", stream, lather_stream_set(stream, "layot", "t:int"));
    lather_stream_set(stream, "layout", "t:int,x:double");
    report("open", stream, lather_stream_open(stream, arguments[1], arguments[2], LATHER_SEND, "heat", PATIENCE));
    printf("%s %s\n", lather_stream_term(stream, "transport"), lather_stream_term(stream, "security"));
    report("misfit", stream, write_json(stream, "{\"t\": 1}"));
    report("short", stream, lather_stream_write_bytes(stream, signalling_nan, sizeof signalling_nan - 1, PATIENCE));
    write_json(stream, "{\"t\": 1, \"x\": 0.5}");
    lather_stream_write_bytes(stream, signalling_nan, sizeof signalling_nan, PATIENCE);
    pause_for_test();
    report("away", stream, lather_stream_flush(stream, 100));
    pause_for_test();
    lather_stream_set(stream, "transport", "udp");
    lather_stream_set(stream, "layout", "name:string");
    report("renegotiate", stream, lather_stream_renegotiate(stream, PATIENCE));
    printf("%s %d\n", lather_stream_term(stream, "transport"), (int)lather_stream_position(stream));
    write_json(stream, "{\"name\": \"third\"}");
    report("close", stream, lather_stream_close(stream, PATIENCE));
}

static void receive_records(lather_stream *stream, char **arguments)
{
    lather_arena *arena = lather_arena_new();
    const lather_value *first;
    const lather_value *third;
    const void *bytes;
    size_t size;
    lather_stream_set(stream, "from", "start");
    lather_stream_open(stream, arguments[1], arguments[2], LATHER_RECEIVE, "heat", PATIENCE);
    lather_stream_read(stream, arena, PATIENCE, &first);
    lather_stream_set(stream, "transport", "http");
    report("renegotiate", stream, lather_stream_renegotiate(stream, PATIENCE));
    lather_stream_read_bytes(stream, PATIENCE, &bytes, &size);
    for (size_t i = 0; i < size; i++)
        printf("%02x", ((const unsigned char *)bytes)[i]);
    printf(" %s\n", lather_stream_term(stream, "layout"));
    lather_stream_read(stream, arena, PATIENCE, &third);
    printf("%s %s\n", lather_json_write(arena, first), lather_json_write(arena, third));
    report("empty", stream, lather_stream_read(stream, arena, 10, &third));
    lather_stream_set(stream, "from", "start");
    lather_stream_renegotiate(stream, PATIENCE);
    lather_stream_read(stream, arena, PATIENCE, &first);
    puts(lather_json_write(arena, first));
    lather_arena_free(arena);
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    lather_stream *sender = lather_stream_new();
    lather_stream *receiver = lather_stream_new();
    send_records(sender, arguments);
    receive_records(receiver, arguments);
    lather_stream_free(sender);
    lather_stream_free(receiver);
    return 0;
}
