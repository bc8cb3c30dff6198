/* Keeps requests in flight over HTTP or soap.tcp, on one thread, and compares every reply with the right one.
 *
 *     echo_driver http|tcp PORT CONNECTIONS DEPTH SECONDS PATH CONTENT_TYPE ACTION REQUEST REPLY
 *
 * REQUEST and REPLY are files. It prints the count of all replies; and for the time after each connection has had its
 * first, the replies per second, and the median and the 99th percentile of their latency in milliseconds.
 */
#include "whole_file.h"

#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#define PREAMBLE "\x89SOAP\r\n\x01"

enum {
    ARGUMENT_COUNT = 11,
    LONGEST_HEAD = 1024,
    LONGEST_FRAME = 0xffff,
    MOST_DEPTH = 64,
    EVENTS_AT_ONCE = 256,
    PATIENCE = 30000,
    HEADER = 8,
    PREFIX = 3,
    HELLO = 1,
    REQUEST = 2,
    REPLY = 3,
    /* Latencies are counted in steps of 10 µs, and all of 10 s or more in the last. */
    STEPS_IN_A_SECOND = 100000,
    STEPS = 10 * STEPS_IN_A_SECOND,
};

struct connection {
    int socket;
    uint32_t last_id;
    double sent; /* when the latest requests left */
    size_t size;
    char *bytes;
};

static int poller;
static size_t room; /* for the requests or the replies that one connection has in flight */
static char *outgoing;
static long latencies[STEPS];
static bool is_framed;
static char *head;
static size_t head_size;
static const char *request;
static size_t request_size;
static const char *reply;
static size_t reply_size;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static size_t two_bytes(const char *at)
{
    return (size_t)(unsigned char)at[0] << 8 | (unsigned char)at[1];
}

static char *add_request(struct connection *connection, char *at)
{
    size_t size = is_framed && connection->last_id ? 0 : head_size;
    if (is_framed) {
        uint32_t id = htonl(++connection->last_id);
        at = mempcpy(at, &(uint16_t){htons((uint16_t)(PREFIX + size + request_size))}, 2);
        at = mempcpy(mempcpy(at, (char[]){REQUEST, 0}, 2), &id, sizeof id);
        *at++ = 1;
        at = mempcpy(at, &(uint16_t){htons((uint16_t)size)}, 2);
    }
    return mempcpy(mempcpy(at, head, size), request, request_size);
}

static void send_requests(struct connection *connection, long count)
{
    if (count == 0)
        return;
    char *end = outgoing;
    while (count--)
        end = add_request(connection, end);
    connection->sent = now();
    if (write(connection->socket, outgoing, (size_t)(end - outgoing)) != end - outgoing)
        err(1, "cannot send");
}

/* Each returns the size of the whole unit at `at`, or 0; and counts it if it is a reply. */
static size_t take_frame(const char *at, size_t size, long *count)
{
    if (size < HEADER || memcmp(at, PREAMBLE, HEADER) == 0)
        return size < HEADER ? 0 : HEADER;
    size_t whole = HEADER + two_bytes(at);
    if (size < whole || at[2] == HELLO)
        return size < whole ? 0 : whole;
    size_t start = HEADER + PREFIX + two_bytes(at + HEADER + 1);
    bool is_success = start == HEADER + PREFIX || memcmp(at + HEADER + PREFIX, "200", sizeof "200") == 0;
    if (at[2] != REPLY || !is_success || whole != start + reply_size || memcmp(at + start, reply, reply_size) != 0)
        errx(1, "a frame of type %d and %zu bytes is not the right reply", at[2], whole);
    ++*count;
    return whole;
}

static size_t take_response(const char *at, size_t size, long *count)
{
    const char *gap = memmem(at, size < LONGEST_HEAD ? size : LONGEST_HEAD, "\r\n\r\n", 4);
    if (gap && strncmp(at, "HTTP/1.1 200", strlen("HTTP/1.1 200")) != 0)
        errx(1, "a reply has the wrong status: %.*s", (int)size, at);
    if (!gap || size < (size_t)(gap + 4 - at) + reply_size)
        return 0;
    if (memcmp(gap + 4, reply, reply_size) != 0)
        errx(1, "a reply is not the right one: %.*s", (int)size, at);
    ++*count;
    return (size_t)(gap + 4 - at) + reply_size;
}

static long take_replies(struct connection *connection)
{
    ssize_t size = read(connection->socket, connection->bytes + connection->size, room - connection->size);
    if (size <= 0)
        errx(1, "the server closed a connection");
    size_t left = connection->size + (size_t)size;
    const char *at = connection->bytes;
    long count = 0;
    for (size_t used; (used = (is_framed ? take_frame : take_response)(at, left, &count)); left -= used)
        at += used;
    if (at != connection->bytes)
        memmove(connection->bytes, at, left);
    connection->size = left;
    return count;
}

static void open_connection(struct connection *connection, long port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    connection->socket = socket(AF_INET, SOCK_STREAM, 0);
    connection->bytes = malloc(room);
    /* Closing by reset leaves nothing in TIME_WAIT, where a few crowds would use up the machine's ports. */
    if (!connection->bytes || connection->socket < 0 ||
        setsockopt(connection->socket, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger)) ||
        connect(connection->socket, (struct sockaddr *)&address, sizeof address) ||
        setsockopt(connection->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) ||
        epoll_ctl(poller, EPOLL_CTL_ADD, connection->socket, &(struct epoll_event){EPOLLIN, {connection}}) ||
        (is_framed && write(connection->socket, PREAMBLE, HEADER) != HEADER))
        err(1, "cannot connect");
}

static void write_head(const char *path, const char *type, const char *action)
{
    int size = is_framed ? asprintf(&head, "POST%c%s%cContent-Type%c%s%cSOAPAction%c%s%c", 0, path, 0, 0, type, 0, 0,
                                    action, 0)
                         : asprintf(&head,
                                    "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: %s\r\nSOAPAction: %s\r\n"
                                    "Content-Length: %zu\r\n\r\n",
                                    path, type, action, request_size);
    if (size < 0 || size > LONGEST_HEAD || (is_framed && PREFIX + size + request_size > LONGEST_FRAME))
        errx(2, "the request is too long");
    head_size = (size_t)size;
}

/* Takes the replies that have come, sends as many requests, and returns their number. */
static long take_turn(void)
{
    struct epoll_event events[EVENTS_AT_ONCE];
    int ready = epoll_wait(poller, events, EVENTS_AT_ONCE, PATIENCE);
    if (ready <= 0)
        errx(1, "no reply came");
    long total = 0;
    for (int i = 0; i < ready; i++) {
        struct connection *connection = events[i].data.ptr;
        long answered = take_replies(connection);
        long step = (long)((now() - connection->sent) * STEPS_IN_A_SECOND);
        latencies[step < STEPS ? step : STEPS - 1] += answered;
        send_requests(connection, answered);
        total += answered;
    }
    return total;
}

static double percentile_milliseconds(long total, double share)
{
    long step = 0;
    for (long seen = latencies[0]; (double)seen < share * (double)total;)
        seen += latencies[++step];
    return (double)step * 1000 / STEPS_IN_A_SECOND;
}

int main(int count, char **arguments)
{
    if (count != ARGUMENT_COUNT)
        errx(2, "expected http|tcp PORT CONNECTIONS DEPTH SECONDS PATH CONTENT_TYPE ACTION REQUEST REPLY");
    is_framed = strcmp(arguments[1], "tcp") == 0;
    long width = strtol(arguments[3], NULL, 10);
    long depth = strtol(arguments[4], NULL, 10);
    if (width < 1 || depth < 1 || depth > MOST_DEPTH)
        errx(2, "expected some connections, and 1 to %d requests on each", MOST_DEPTH);
    request = whole_file(arguments[9], &request_size);
    reply = whole_file(arguments[10], &reply_size);
    write_head(arguments[6], arguments[7], arguments[8]);
    room = (size_t)depth * (2 * (size_t)LONGEST_HEAD + (request_size > reply_size ? request_size : reply_size));
    outgoing = malloc(room);
    struct connection *connections = calloc((size_t)width, sizeof *connections);
    poller = epoll_create1(0);
    if (!outgoing || !connections || poller < 0)
        err(1, "cannot start");

    for (long i = 0; i < width; i++)
        open_connection(&connections[i], strtol(arguments[2], NULL, 10));
    for (long i = 0; i < width; i++)
        send_requests(&connections[i], 1);
    for (long i = 0; i < width; i++)
        while (take_replies(&connections[i]) == 0)
            continue;

    double start = now();
    long total = 0;
    for (long i = 0; i < width; i++)
        send_requests(&connections[i], depth);
    for (double end = start + strtod(arguments[5], NULL); now() < end;)
        total += take_turn();
    printf("%ld %f %f %f\n", total + width, (double)total / (now() - start), percentile_milliseconds(total, 0.5),
           percentile_milliseconds(total, 0.99));
    free(connections);
    return 0;
}
