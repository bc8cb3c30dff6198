/* What the files of the network of sites share. In the network N, these subjects carry packed values (base/pack.h):
 *
 *   lather.N.site.FROM       a site's greeting: what it wants, and its backlog.
 *                            The stream lather_N keeps each one's last.
 *   lather.N.events.TO.FROM  the parts of parcels (bridges/parcel.h).
 *                            The stream lather_N~TO keeps them until TO has committed their events.
 *   lather.N.probe.TO.FROM   pings and their answers, which nothing keeps.
 *
 * A link is a stored subscription to what the other site wants, which passes an event once JetStream has it. The other
 * site commits events together with marks of their place in the first one's log, and so knows a repeat. An event that
 * has crossed a link crosses no other, so none can loop.
 *
 * A session is one connection, and the porters that use it. After any trouble, all of them end and another begins. */
#ifndef LT_BRIDGES_NATS_NETWORK_H
#define LT_BRIDGES_NATS_NETWORK_H

#include "bridges/brokers.h"
#include "bridges/nats/library.h"
#include "message/caller.h"

enum {
    LT_LATENCY_SAMPLES = 16,
    /* Milliseconds. A sender whose next part is stored later than this sends the parcel anew, so that the receiver may
     * forget one that has stalled for so long. */
    LT_TIME_BETWEEN_PARTS = 5000,
    LT_LISTENING_TIME = 100, /* milliseconds for which a porter waits for a message before it sees to other things */
};

/* Another site. */
struct lt_peer {
    struct lt_network *network;
    const char *site;
    struct lt_caller caller; /* whose rights it has */
    const char *subscription;
    char *patterns;            /* those of the subscription, or NULL until the site has been heard */
    struct lt_porter outbound; /* of this session */
    atomic_int_fast64_t wants, sent, received, refused, bytes;
    atomic_int_fast64_t backlog; /* the size of its stream */

    /* The network's lock guards the rest. */
    double samples[LT_LATENCY_SAMPLES]; /* of round trips, in milliseconds; a ring */
    size_t sample_count;
    int64_t answered_at;
    bool is_up;
    int64_t reported_at;
    int64_t reported_events;
    int64_t reported_bytes;
    double throughput;
    double byte_rate;
};

struct lt_network {
    struct lt_arena *arena; /* after the start, only for whoever has the lock */
    const struct lt_quay *quay;
    const struct lt_network_plan *plan;
    const char *urls;
    const char *site;
    int64_t store; /* tells this site's store from others that have, or had, its name */
    const char *site_stream;
    const char *event_stream;
    struct lt_porter steward;

    /* Of the session. */
    natsConnection *connection;
    jsCtx *jetstream;
    natsSubscription *greetings;
    natsSubscription *parts;
    natsSubscription *probes;
    struct lt_porter inbound;
    struct lt_porter prober;
    atomic_bool is_troubled;

    /* The steward's: a record of the patterns that this site wants, each with the time until which it does. */
    struct lt_arena *interest_arena;
    struct lt_value *interest;
    int64_t edition;
    int64_t surveyed_at;
    int64_t next_survey;
    bool owes_greeting;

    pthread_mutex_t lock;
    struct lt_peer *peers[LT_MOST_SITES]; /* one that is counted never changes its place */
    atomic_size_t peer_count;
};

/* session.c */

/* Loads the library. */
bool lt_session_prepare(struct lt_error *error);

/* An LT_UNAVAILABLE may pass, and other failures need somebody's hand. Close it either way. */
bool lt_session_open(struct lt_network *network, struct lt_error *error);
void lt_session_close(struct lt_network *network);

/* Whether it went well; otherwise it sets the error, with NATS's reason. */
bool lt_nats_check(natsStatus status, const char *what, struct lt_error *error);

/* Waits for a message, which `*message` lacks if none came in time. False once the session is of no more use. */
bool lt_session_listen(struct lt_network *network, natsSubscription *subscription, int64_t timeout, natsMsg **message);

/* `lather.N.KIND.REST` */
const char *lt_subject(const struct lt_network *network, struct lt_arena *arena, const char *kind, const char *to,
                       const char *from);

/* The site that sent it, which lasts as long as the message; and its content, or NULL. */
const char *lt_message_sender(const natsMsg *message);
const struct lt_value *lt_message_content(struct lt_arena *arena, const natsMsg *message);

/* network.c */

/* Finds or makes it. NULL for a site that this one does not link with. */
struct lt_peer *lt_network_peer(struct lt_network *network, const char *site);

/* namesakes.c */

/* Before the session takes anything that is meant for this site: fails if another store is there under its name. */
bool lt_namesake_check(struct lt_network *network, struct lt_error *error);

/* For the prober, who calls out now and then, and passes on the probes that come in this site's name. */
void lt_namesake_call(struct lt_network *network);
void lt_namesake_hear(struct lt_network *network, const natsMsg *probe);

/* interest.c, for the steward */

/* At the start of a session: takes up what this site last said that it wants. */
bool lt_interest_recall(struct lt_network *network, struct lt_error *error);

/* Greets the others, if what this site wants has changed. */
bool lt_interest_announce(struct lt_network *network, struct lt_error *error);
bool lt_interest_hear(struct lt_network *network, const natsMsg *greeting, struct lt_error *error);

/* The work of porters: outbound.c, inbound.c and gauge.c. */
void lt_carry_outbound(struct lt_porter *porter);
void lt_carry_inbound(struct lt_porter *porter);
void lt_probe_links(struct lt_porter *porter);

/* gauge.c */

/* Publishes the figures of the links that are due, or that have come up or gone down. */
void lt_gauge_report(struct lt_network *network);
const struct lt_value *lt_gauge_figures(void *network, struct lt_arena *arena);

#endif
