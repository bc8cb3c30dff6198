/* The connections of direct calls: opening them, writing to them, and keeping them for the next call. */
#include "client/direct/line.h"

#include <stdlib.h>

#include "base/table.h"

enum {
    OPENING_TIME = 30000,
    FRESH_TIME = 1000, /* servers close idle connections after two seconds or more */
    SECONDS_BEFORE_PROBES = 60,
    READ_SIZE = 64 * 1024,
};

struct lines {
    struct lt_loop *loop;
    struct lt_table peers;
    struct lt_link all_peers;
    struct lt_timer sweep;
    char bytes[READ_SIZE];
};

struct peer {
    struct lt_entry entry;
    struct lt_link link;
    struct lt_link idle; /* the one that was used last is at the end */
    char origin[];
};

struct lt_direct_line {
    uv_tcp_t tcp;
    uv_connect_t connect;
    uv_write_t write;
    bool is_writing;
    struct lines *lines;
    struct lt_direct_call *call; /* or NULL */
    struct lt_link link;
    int64_t idle_since;
};

static void free_line(uv_handle_t *handle)
{
    free(LT_CONTAINER(handle, struct lt_direct_line, tcp));
}

static void close_line(struct lt_direct_line *line)
{
    line->call = NULL;
    lt_link_remove(&line->link);
    uv_close((uv_handle_t *)&line->tcp, free_line);
}

static void close_idle(struct lines *lines, int64_t before)
{
    LT_EACH_LINK (at, &lines->all_peers) {
        struct peer *peer = LT_CONTAINER(at, struct peer, link);
        while (!lt_link_is_empty(&peer->idle) &&
               LT_CONTAINER(peer->idle.next, struct lt_direct_line, link)->idle_since < before)
            close_line(LT_CONTAINER(peer->idle.next, struct lt_direct_line, link));
        if (!lt_link_is_empty(&peer->idle))
            continue;
        lt_table_remove(&lines->peers, &peer->entry);
        lt_link_remove(&peer->link);
        free(peer);
    }
}

static void sweep(struct lt_timer *timer)
{
    struct lines *lines = LT_CONTAINER(timer, struct lines, sweep);
    close_idle(lines, lt_loop_now(lines->loop) - FRESH_TIME);
    if (!lt_link_is_empty(&lines->all_peers))
        lt_timer_start(lines->loop, &lines->sweep, FRESH_TIME, sweep);
}

static void *make_lines(struct lt_loop *loop)
{
    struct lines *lines = lt_allocate(sizeof *lines);
    lines->loop = loop;
    lt_link_init(&lines->all_peers);
    return lines;
}

static void free_lines(void *state)
{
    struct lines *lines = state;
    close_idle(lines, INT64_MAX);
    lt_timer_stop(lines->loop, &lines->sweep);
    lt_table_free(&lines->peers);
    free(lines);
}

static struct lines *lines_of(const struct lt_direct_call *call)
{
    static const struct lt_transfers_guest guest = {make_lines, free_lines};
    return lt_transfers_state(call->trip->request->client.transfers, &guest);
}

static struct peer *peer_of(struct lines *lines, const char *origin)
{
    struct lt_text name = lt_text_of(origin);
    uint64_t hash = lt_hash(name);
    for (struct lt_entry *at = lt_table_find(&lines->peers, hash); at; at = lt_table_find_next(at))
        if (lt_same(LT_CONTAINER(at, struct peer, entry)->origin, origin))
            return LT_CONTAINER(at, struct peer, entry);
    struct peer *peer = lt_allocate(sizeof *peer + name.size + 1);
    memcpy(peer->origin, origin, name.size + 1);
    lt_link_init(&peer->idle);
    lt_link_add(&lines->all_peers, &peer->link);
    lt_table_add(&lines->peers, &peer->entry, hash);
    if (!lt_timer_is_running(&lines->sweep))
        lt_timer_start(lines->loop, &lines->sweep, FRESH_TIME, sweep);
    return peer;
}

void lt_direct_line_release(struct lt_direct_call *call, bool may_be_kept)
{
    struct lt_direct_line *line = call->line;
    lt_timer_stop(call->trip->request->client.loop, &call->timer);
    if (call->lookup)
        lt_lookup_abandon(call->lookup);
    call->lookup = NULL;
    call->line = NULL;
    if (line && may_be_kept && !line->is_writing) {
        line->call = NULL;
        line->idle_since = lt_loop_now(line->lines->loop);
        lt_link_add(&peer_of(line->lines, call->trip->url.origin)->idle, &line->link);
    } else if (line) {
        close_line(line);
    }
}

static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    *buffer = uv_buf_init(LT_CONTAINER(handle, struct lt_direct_line, tcp)->lines->bytes, READ_SIZE);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    struct lt_direct_line *line = LT_CONTAINER(stream, struct lt_direct_line, tcp);
    if (!size)
        return;
    if (!line->call)
        close_line(line);
    else if (size > 0 || size == UV_EOF)
        lt_direct_call_read(line->call, (struct lt_text){buffer->base, size > 0 ? (size_t)size : 0});
    else
        lt_direct_call_lose(line->call, uv_strerror((int)size));
}

/* A peer that refuses a request may answer and close before it has read all, so a failure is left to the reading. */
static void on_written(uv_write_t *write, int status)
{
    LT_CONTAINER(write, struct lt_direct_line, write)->is_writing = status < 0;
}

/* False when not a byte has left. */
static bool write_request(struct lt_direct_call *call)
{
    struct lt_direct_line *line = call->line;
    struct lt_text body = call->trip->request->body;
    uv_buf_t parts[] = {{call->head.data, call->head.size}, {(char *)body.data, body.size}};
    int written = uv_try_write((uv_stream_t *)&line->tcp, parts, LT_COUNT(parts));
    if (written < 0 && written != UV_EAGAIN)
        return false;
    call->has_left = true;
    size_t skipped = written < 0 ? 0 : (size_t)written;
    if (skipped == call->head.size + body.size)
        return true;
    for (size_t i = 0; i < LT_COUNT(parts); i++) {
        size_t size = skipped < parts[i].len ? skipped : parts[i].len;
        parts[i] = (uv_buf_t){size ? parts[i].base + size : parts[i].base, parts[i].len - size};
        skipped -= size;
    }
    line->is_writing = true;
    uv_write(&line->write, (uv_stream_t *)&line->tcp, parts, LT_COUNT(parts), on_written);
    return true;
}

static void try_next_address(struct lt_direct_call *call, const char *complaint);

static void on_connected(uv_connect_t *connect, int status)
{
    struct lt_direct_line *line = LT_CONTAINER(connect, struct lt_direct_line, connect);
    struct lt_direct_call *call = line->call;
    if (!call)
        return;
    if (status < 0) {
        try_next_address(call, uv_strerror(status));
        return;
    }
    lt_timer_stop(line->lines->loop, &call->timer);
    uv_tcp_nodelay(&line->tcp, 1);
    uv_tcp_keepalive(&line->tcp, 1, SECONDS_BEFORE_PROBES);
    uv_read_start((uv_stream_t *)&line->tcp, lend_buffer, on_read);
    if (!write_request(call))
        lt_direct_call_lose(call, "it closed the connection");
}

static void on_slow(struct lt_timer *timer)
{
    try_next_address(LT_CONTAINER(timer, struct lt_direct_call, timer), "it accepted no connection in time");
}

static void try_next_address(struct lt_direct_call *call, const char *complaint)
{
    lt_direct_line_release(call, false);
    if (call->next_address == call->addresses->count) {
        lt_direct_call_lose(call, complaint);
        return;
    }
    struct lt_direct_line *line = call->line = lt_allocate(sizeof *line);
    line->lines = lines_of(call);
    line->call = call;
    lt_link_init(&line->link);
    uv_tcp_init(lt_loop_uv(line->lines->loop), &line->tcp);
    lt_timer_start(line->lines->loop, &call->timer, OPENING_TIME / (int64_t)call->addresses->count, on_slow);
    const void *address = &call->addresses->all[call->next_address++];
    int status = uv_tcp_connect(&line->connect, &line->tcp, address, on_connected);
    if (status < 0)
        try_next_address(call, uv_strerror(status));
}

static void on_found(void *owner, const struct lt_addresses *found)
{
    struct lt_direct_call *call = owner;
    call->lookup = NULL;
    call->addresses = LT_NEW(call->trip->outcome->error.arena, struct lt_addresses);
    *call->addresses = *found;
    try_next_address(call, found->failure);
}

void lt_direct_line_carry(struct lt_direct_call *call)
{
    struct lines *lines = lines_of(call);
    const struct lt_url *url = &call->trip->url;
    struct peer *peer = peer_of(lines, url->origin);
    while (!lt_link_is_empty(&peer->idle)) {
        struct lt_direct_line *line = call->line = LT_CONTAINER(peer->idle.previous, struct lt_direct_line, link);
        lt_link_remove(&line->link);
        line->call = call;
        if (lt_loop_now(lines->loop) - line->idle_since <= FRESH_TIME && write_request(call))
            return;
        lt_direct_line_release(call, false);
    }
    call->lookup = lt_lookup_start(lines->loop, url->host, url->port, on_found, call);
}
