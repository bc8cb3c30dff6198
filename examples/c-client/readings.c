/* Sends a thousand readings as a binary stream, and reads the warm ones back. Usage: readings [URL] */
#include <lather/stream.h>
#include <stdio.h>

enum {
    READINGS = 1000,
    WARM_ONES = 3,
    TIMEOUT = 60000,
};

static bool send_readings(lather_stream *stream, const char *url)
{
    bool is_sent = lather_stream_set(stream, "layout", "t:long,celsius:double") == LATHER_OK &&
                   lather_stream_open(stream, url, NULL, LATHER_SEND, "lab/heat", TIMEOUT) == LATHER_OK;
    for (int second = 1; is_sent && second <= READINGS; second++) {
        lather_arena *arena = lather_arena_new();
        lather_value *reading = lather_new_record(arena);
        lather_record_set(arena, reading, "t", lather_new_long(arena, second));
        lather_record_set(arena, reading, "celsius", lather_new_double(arena, second / 8.0));
        is_sent = lather_stream_write(stream, reading, TIMEOUT) == LATHER_OK;
        lather_arena_free(arena);
    }
    return is_sent && lather_stream_close(stream, TIMEOUT) == LATHER_OK;
}

static bool print_warm_ones(lather_stream *stream, const char *url)
{
    bool is_read = lather_stream_set(stream, "from", "start") == LATHER_OK &&
                   lather_stream_set(stream, "sql", "celsius > 124.7") == LATHER_OK &&
                   lather_stream_open(stream, url, NULL, LATHER_RECEIVE, "lab/heat", TIMEOUT) == LATHER_OK;
    lather_arena *arena = lather_arena_new();
    for (int i = 0; is_read && i < WARM_ONES; i++) {
        const lather_value *reading;
        is_read = lather_stream_read(stream, arena, TIMEOUT, &reading) == LATHER_OK;
        if (is_read)
            puts(lather_json_write(arena, reading));
    }
    lather_arena_free(arena);
    return is_read && lather_stream_close(stream, TIMEOUT) == LATHER_OK;
}

static bool run(bool (*use)(lather_stream *stream, const char *url), const char *url)
{
    lather_stream *stream = lather_stream_new();
    bool has_succeeded = use(stream, url);
    if (!has_succeeded)
        fprintf(stderr, "%s: %s\n", lather_stream_error_code(stream), lather_stream_error_reason(stream));
    lather_stream_free(stream);
    return has_succeeded;
}

int main(int count, char **arguments)
{
    const char *url = count > 1 ? arguments[1] : "http://127.0.0.1:8080";
    return run(send_readings, url) && run(print_warm_ones, url) ? 0 : 1;
}
