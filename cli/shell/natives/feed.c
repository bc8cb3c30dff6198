#include "cli/shell/natives/feed.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    READ_SIZE = 64 * 1024
};

bool lt_feed_read(struct lt_feed *feed, struct lt_native_call *call, int64_t deadline)
{
    if (!lt_shell_await(feed->descriptor, POLLIN, deadline))
        return true;
    ssize_t size = read(feed->descriptor, lt_buffer_reserve(&feed->bytes, READ_SIZE), READ_SIZE);
    if (size < 0)
        return errno == EAGAIN || lt_native_fail_on(call, "read", feed->name);
    feed->bytes.size += (size_t)size;
    feed->has_ended = size == 0;
    return true;
}

static void free_bytes(void *bytes)
{
    lt_buffer_free(bytes);
}

struct lt_feed *lt_feed_new(struct lt_native_call *call, size_t size, struct lt_arena **arena)
{
    struct lt_feed *feed = lt_handle_new(call, lt_feed_natives, size, arena);
    *feed = (struct lt_feed){lt_feed_read, .descriptor = -1};
    lt_arena_on_free(*arena, free_bytes, &feed->bytes);
    return feed;
}

struct lt_feed *lt_feed_find(struct lt_native_call *call)
{
    return lt_handle_find(call, lt_feed_natives);
}

static bool check_size(const struct lt_feed *feed, struct lt_native_call *call, size_t size, const char *what)
{
    return size <= LT_SHELL_LARGEST || lt_fail(call->error, LT_LIMIT_EXCEEDED, "%s has %s 64 MiB", feed->name, what);
}

static bool fill(struct lt_feed *feed, struct lt_native_call *call, int64_t deadline, const char *what)
{
    if (feed->start)
        lt_buffer_drop(&feed->bytes, feed->start);
    feed->scanned -= feed->start;
    feed->start = 0;
    if (lt_shell_is_stopping())
        return lt_fail(call->error, LT_CANCELLED, "interrupted");
    return check_size(feed, call, feed->bytes.size, what) && feed->fill(feed, call, deadline);
}

static bool give_line(struct lt_native_call *call, struct lt_feed *feed, size_t end)
{
    struct lt_text line = {feed->bytes.data + feed->start, end - feed->start};
    line.size -= lt_text_ends_with(line, "\r");
    feed->start = feed->scanned = end + (end < feed->bytes.size);
    if (!check_size(feed, call, line.size, "a line of more than"))
        return false;
    call->result = lt_value_text(call->arena, LT_STRING, lt_text_copy(call->arena, line));
    return lt_is_utf8(line) || lt_fail(call->error, LT_MALFORMED, "%s has a line that is not UTF-8", feed->name);
}

static bool next_line(struct lt_native_call *call)
{
    struct lt_feed *feed = lt_feed_find(call);
    int64_t deadline = lt_native_deadline(call, 1);
    for (;;) {
        struct lt_text fresh = lt_text_from(lt_buffer_text(&feed->bytes), feed->scanned);
        const char *end = memchr(fresh.data, '\n', fresh.size);
        if (end)
            return give_line(call, feed, (size_t)(end - feed->bytes.data));
        feed->scanned = feed->bytes.size;
        if (feed->has_ended && feed->start < feed->bytes.size)
            return give_line(call, feed, feed->bytes.size);
        if (feed->has_ended || lt_steady_now() >= deadline)
            return true;
        if (!fill(feed, call, deadline, "a line of more than"))
            return false;
    }
}

static bool take_rest(struct lt_native_call *call)
{
    struct lt_feed *feed = lt_feed_find(call);
    int64_t deadline = lt_native_deadline(call, 1);
    while (!feed->has_ended) {
        if (!fill(feed, call, deadline, "more than"))
            return false;
        if (!feed->has_ended && lt_steady_now() >= deadline)
            return lt_fail(call->error, LT_TIMEOUT,
                           "%s did not end within the timeout; follow() takes lines as they come", feed->name);
    }
    lt_native_push_bytes(call, lt_text_from(lt_buffer_text(&feed->bytes), feed->start));
    return true;
}

const struct lt_native lt_feed_natives[] = {{"nextLine", 2, next_line}, {"rest", 2, take_rest}, {0}};
