#include "bridges/amqp/socket.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

enum {
    READ_SIZE = 64 * 1024
};

/* Returns the reason for a failure, as errno would, or 0. */
static int connect_to(struct lt_amqp_line *line, const struct addrinfo *address)
{
    struct lt_porter *porter = &line->route->porter;
    line->socket = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (line->socket < 0 || (connect(line->socket, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS))
        return errno;
    setsockopt(line->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    int failure = ETIMEDOUT;
    int64_t end = lt_steady_now() + LT_TIME_TO_ANSWER;
    for (int64_t left = LT_TIME_TO_ANSWER; left > 0 && !porter->is_dismissed; left = end - lt_steady_now())
        if (lt_porter_wait(porter, left, line->socket, POLLOUT)) {
            getsockopt(line->socket, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure});
            break;
        }
    return failure;
}

static bool take_tls_input(struct lt_amqp_line *line, struct lt_text input);

bool lt_socket_open(struct lt_amqp_line *line)
{
    const struct lt_bridge_plan *bridge = line->route->plan->bridge;
    struct addrinfo *found;
    line->socket = -1;
    int failure = getaddrinfo(bridge->host, bridge->port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure)
        return lt_fail(&line->error, LT_UNAVAILABLE, "%s has no address: %s", bridge->host, gai_strerror(failure));
    for (const struct addrinfo *next = found; next && (failure = connect_to(line, next)); next = next->ai_next)
        lt_socket_close(line);
    freeaddrinfo(found);
    if (line->route->porter.is_dismissed)
        return false;
    if (failure)
        return lt_fail(&line->error, LT_UNAVAILABLE, "no connection to %s, port %s: %s", bridge->host, bridge->port,
                       strerror(failure));
    if (!bridge->has_tls)
        return true;
    if (!(line->keys = lt_tls_context_for_client(&bridge->tls, LT_TLS_FOR_CONNECTIONS, &line->error)))
        return false;
    line->tls = lt_tls_session_for_host(line->keys, bridge->host);
    line->is_shaking_hands = true;
    return take_tls_input(line, LT_TEXT(""));
}

void lt_socket_close(struct lt_amqp_line *line)
{
    if (line->socket >= 0)
        close(line->socket);
    line->socket = -1;
    lt_tls_session_free(line->tls);
    lt_tls_context_let_go(line->keys);
    lt_buffer_free(&line->output);
}

static void collect_output(struct lt_amqp_line *line)
{
    pn_bytes_t said =
        line->is_shaking_hands ? (pn_bytes_t){0} : lt_proton.pn_connection_driver_write_buffer(&line->driver);
    if (said.size && line->tls)
        lt_tls_write(line->tls, (struct lt_text){said.start, said.size});
    else
        lt_buffer_add(&line->output, said.start, said.size);
    if (said.size)
        lt_proton.pn_connection_driver_write_done(&line->driver, said.size);
    if (line->tls)
        line->output = lt_tls_take_output(line->tls);
}

bool lt_socket_write(struct lt_amqp_line *line)
{
    for (;;) {
        if (!line->output.size) {
            lt_buffer_free(&line->output);
            collect_output(line);
        }
        if (!line->output.size)
            return true;
        ssize_t sent = send(line->socket, line->output.data, line->output.size, MSG_NOSIGNAL);
        if (sent < 0)
            return errno == EAGAIN || errno == EINTR ||
                   lt_fail(&line->error, LT_UNAVAILABLE, "the connection was lost: %s", strerror(errno));
        lt_buffer_drop(&line->output, (size_t)sent);
    }
}

/* Proton has no room only once it has closed the connection, and its condition then says why. */
static void take_input(struct lt_amqp_line *line, struct lt_text input)
{
    for (pn_rwbytes_t room; input.size && (room = lt_proton.pn_connection_driver_read_buffer(&line->driver)).size;) {
        size_t size = room.size < input.size ? room.size : input.size;
        memcpy(room.start, input.data, size);
        lt_proton.pn_connection_driver_read_done(&line->driver, size);
        input = lt_text_from(input, size);
    }
}

static bool take_tls_input(struct lt_amqp_line *line, struct lt_text input)
{
    enum lt_tls_result result = line->is_shaking_hands ? lt_tls_shake_hands(line->tls, &input) : LT_TLS_DONE;
    line->is_shaking_hands = result != LT_TLS_DONE;
    while (result == LT_TLS_DONE) {
        char plain[LT_TLS_RECORD_SIZE];
        size_t size = 0;
        result = lt_tls_read(line->tls, &input, plain, &size);
        take_input(line, (struct lt_text){plain, result == LT_TLS_DONE ? size : 0});
    }
    if (result == LT_TLS_FAILED)
        return lt_fail(&line->error, LT_UNAVAILABLE, "TLS failed: %s", lt_tls_failure(line->tls));
    return result != LT_TLS_ENDED || lt_fail(&line->error, LT_UNAVAILABLE, "the broker hung up");
}

bool lt_socket_read(struct lt_amqp_line *line)
{
    char bytes[READ_SIZE];
    ssize_t size = recv(line->socket, bytes, sizeof bytes, 0);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return true;
    if (size <= 0)
        return lt_fail(&line->error, LT_UNAVAILABLE, "the broker hung up%s%s", size ? ": " : "",
                       size ? strerror(errno) : "");
    if (line->tls)
        return take_tls_input(line, (struct lt_text){bytes, (size_t)size});
    take_input(line, (struct lt_text){bytes, (size_t)size});
    return true;
}
