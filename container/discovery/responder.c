/* The server as a target service of WS-Discovery. It lives on the host's loop. */
#include <arpa/inet.h>
#include <errno.h>

#include "base/identity.h"
#include "container/server.h"
#include "io/datagram.h"
#include "message/discovery/discovery.h"
#include "message/udp/plain.h"

enum {
    APP_MAX_DELAY = 500, /* §3.1.3 */
    REMEMBERED_QUESTIONS = 256,
    /* An answer is larger than its question, whose source may be forged. */
    MOST_ANSWERS_PER_SECOND = 20,
    LONGEST_MESSAGE_ID = 255,
    SECOND = 1000,
};

struct post {
    struct lt_responder *responder;
    struct lt_datagrams *listener;
    struct lt_datagrams *announcer;
};

struct lt_responder {
    struct lt_arena *arena;
    const struct lt_server *server;
    struct lt_loop *loop;
    struct lt_target target;
    struct post *posts; /* one for each interface */
    size_t post_count;
    int64_t instance;
    int64_t number; /* of the last message */
    struct lt_link outgoing;
    uint64_t questions[REMEMBERED_QUESTIONS]; /* the hashes of their ids; a ring */
    size_t question_count;
    int64_t second_began;
    int answers; /* in that second */
};

/* A message with copies still to send. It lives in its own arena. */
struct outgoing {
    struct lt_arena *arena;
    struct lt_responder *responder;
    struct lt_link link;
    struct lt_timer timer;
    struct lt_datagrams *socket;
    struct lt_ends *ends; /* NULL for the group */
    struct lt_discovery_message message;
    struct lt_target target;
    struct lt_text bytes;
    int copies;
    int64_t delay;
};

static void drop(struct outgoing *outgoing)
{
    lt_timer_stop(outgoing->responder->loop, &outgoing->timer);
    lt_link_remove(&outgoing->link);
    lt_arena_free(outgoing->arena);
}

/* It is numbered only now, so that the numbers rise in the order of sending. */
static void send_copy(struct outgoing *outgoing)
{
    if (!outgoing->bytes.size) {
        outgoing->message.number = ++outgoing->responder->number;
        outgoing->bytes = lt_discovery_write(outgoing->arena, &outgoing->message);
    }
    lt_datagrams_send(outgoing->socket, outgoing->ends, outgoing->bytes);
}

static void send_when_due(struct lt_timer *timer)
{
    struct outgoing *outgoing = LT_CONTAINER(timer, struct outgoing, timer);
    send_copy(outgoing);
    outgoing->delay = lt_udp_next_delay(outgoing->delay);
    if (--outgoing->copies)
        lt_timer_start(outgoing->responder->loop, timer, outgoing->delay, send_when_due);
    else
        drop(outgoing);
}

/* `host` is the address at which it was asked, or NULL. */
static struct outgoing *new_outgoing(struct lt_responder *responder, const struct lt_discovery_message *message,
                                     struct lt_datagrams *socket, const char *host)
{
    struct lt_arena *arena = lt_arena_new();
    struct outgoing *outgoing = LT_NEW(arena, struct outgoing);
    *outgoing = (struct outgoing){arena, responder, .socket = socket, .message = *message, .target = responder->target};
    outgoing->target.urls = lt_discovery_words(arena, lt_server_own_root(responder->server, arena, host));
    outgoing->message.id =
        lt_arena_format(arena, "urn:uuid:%s", lt_uuid(arena, lt_clock_now(responder->server->environment.clock)));
    outgoing->message.relates_to = lt_arena_string(arena, message->relates_to);
    outgoing->message.instance = responder->instance;
    outgoing->message.targets = &outgoing->target;
    outgoing->message.target_count = 1;
    lt_link_add(&responder->outgoing, &outgoing->link);
    return outgoing;
}

static bool may_answer(struct lt_responder *responder, const char *id)
{
    uint64_t hash = lt_hash(lt_text_of(id));
    for (size_t i = 0; i < REMEMBERED_QUESTIONS; i++)
        if (responder->questions[i] == hash)
            return false;
    if (lt_loop_now(responder->loop) - responder->second_began >= SECOND) {
        responder->second_began = lt_loop_now(responder->loop);
        responder->answers = 0;
    }
    if (responder->answers == MOST_ANSWERS_PER_SECOND || strlen(id) > LONGEST_MESSAGE_ID)
        return false;
    responder->answers++;
    responder->questions[responder->question_count++ % REMEMBERED_QUESTIONS] = hash;
    return true;
}

static void take(void *owner, const struct lt_ends *ends, struct lt_text datagram)
{
    const struct post *post = owner;
    struct lt_responder *responder = post->responder;
    struct lt_arena *scratch = lt_arena_new();
    struct lt_discovery_message question;
    if (lt_discovery_read(scratch, datagram, responder->server->environment.limits, &question) &&
        lt_discovery_matches(scratch, &question, &responder->target) && may_answer(responder, question.id)) {
        bool is_probe = question.kind == LT_PROBE;
        char host[INET_ADDRSTRLEN];
        inet_ntop(AF_INET, &ends->local.s6_addr32[3], host, sizeof host);
        struct lt_discovery_message answer = {question.version, question.soap,
                                              is_probe ? LT_PROBE_MATCHES : LT_RESOLVE_MATCHES,
                                              .relates_to = question.id};
        struct outgoing *outgoing = new_outgoing(responder, &answer, post->listener, host);
        *(outgoing->ends = LT_NEW(outgoing->arena, struct lt_ends)) = *ends;
        outgoing->copies = 1 + LT_UNICAST_REPEATS;
        lt_timer_start(responder->loop, &outgoing->timer, is_probe ? lt_random() % APP_MAX_DELAY : 0, send_when_due);
    }
    lt_arena_free(scratch);
}

static void ignore(void *owner, const struct lt_ends *ends, struct lt_text datagram)
{
    (void)owner;
    (void)ends;
    (void)datagram;
}

static struct outgoing *new_announcement(const struct post *post, size_t version, enum lt_discovery_kind kind)
{
    struct lt_discovery_message message = {&lt_discovery_versions[version], &lt_soap_12, kind};
    return new_outgoing(post->responder, &message, post->announcer, NULL);
}

static void say_hello(void *argument)
{
    struct lt_responder *responder = argument;
    for (struct post *post = responder->posts; post && post < responder->posts + responder->post_count; post++) {
        lt_datagrams_start(post->listener, responder->loop, (struct lt_datagram_reader){post, take});
        lt_datagrams_start(post->announcer, responder->loop, (struct lt_datagram_reader){post, ignore});
        for (size_t version = 0; version < LT_DISCOVERY_VERSIONS; version++) {
            struct outgoing *hello = new_announcement(post, version, LT_HELLO);
            hello->copies = 1 + LT_MULTICAST_REPEATS;
            lt_timer_start(responder->loop, &hello->timer, lt_random() % APP_MAX_DELAY, send_when_due);
        }
    }
}

static void close_posts(const struct lt_responder *responder)
{
    for (size_t i = 0; i < responder->post_count; i++) {
        lt_datagrams_free(responder->posts[i].listener);
        lt_datagrams_free(responder->posts[i].announcer);
    }
}

/* A stop does not wait for repeats. */
static void say_bye(void *argument)
{
    struct lt_responder *responder = argument;
    for (size_t i = 0; i < responder->post_count; i++)
        for (size_t version = 0; version < LT_DISCOVERY_VERSIONS; version++)
            send_copy(new_announcement(&responder->posts[i], version, LT_BYE));
    LT_EACH_LINK (link, &responder->outgoing)
        drop(LT_CONTAINER(link, struct outgoing, link));
    close_posts(responder);
}

static bool open_post(struct post *post, const char *interface, struct lt_error *error)
{
    struct sockaddr_storage group;
    struct lt_multicast multicast = {interface};
    if (!lt_address_parse(LT_DISCOVERY_GROUP, &group, error) ||
        !(post->listener = lt_datagrams_listen(&group, &multicast, error)))
        return false;
    post->announcer = lt_datagrams_dial(&group, &multicast);
    return post->announcer ||
           lt_fail(error, LT_UNAVAILABLE, "nothing can be sent on %s: %s", interface, strerror(errno));
}

/* It rises with each start and each reload, as the standard asks of both numbers that it gives. */
static int64_t next_instance(const struct lt_server *server)
{
    static int64_t last;
    int64_t now = lt_clock_now(server->environment.clock) / SECOND;
    return last = now > last ? now : last + 1;
}

struct lt_responder *lt_responder_start(const struct lt_server *server, const struct lt_discovery_plan *plan,
                                        struct lt_error *error)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_responder *responder = LT_NEW(arena, struct lt_responder);
    const char *place = lt_arena_format(arena, "%s %s", lt_machine_name(arena), server->address);
    responder->arena = arena;
    responder->server = server;
    responder->loop = server->host.loop;
    responder->instance = next_instance(server);
    responder->target = (struct lt_target){lt_event_message_id(arena, place, 0), plan->types, plan->scopes,
                                           .metadata_version = responder->instance};
    responder->post_count = plan->interfaces->list.count;
    responder->posts = LT_NEW_ARRAY(arena, struct post, responder->post_count);
    lt_link_init(&responder->outgoing);
    for (size_t i = 0; i < responder->post_count; i++) {
        responder->posts[i].responder = responder;
        if (!open_post(&responder->posts[i], plan->interfaces->list.items[i]->text.data, error)) {
            lt_error_locate(error, "%s", plan->interfaces->list.items[i]->text.data);
            close_posts(responder);
            lt_arena_free(arena);
            return NULL;
        }
    }
    lt_loop_call(responder->loop, say_hello, responder);
    return responder;
}

void lt_responder_stop(struct lt_responder *responder)
{
    if (!responder)
        return;
    lt_loop_call(responder->loop, say_bye, responder);
    lt_arena_free(responder->arena);
}
