/* Two stores under one site's name would each take and purge the other's events, so only one may be in the network.
 * They find each other by a probe from that name to itself, which has the sender's `store`. */
#include "base/pack.h"
#include "bridges/nats/network.h"

enum {
    TIME_TO_ANSWER = 2000, /* NATS says at once when nobody listens; this is for a listener that is dead or frozen */
};

static struct lt_text own_probe(const struct lt_network *network, struct lt_arena *arena)
{
    struct lt_value *probe = lt_record_new(arena);
    lt_record_add(arena, probe, "store", lt_value_long(arena, network->store));
    return lt_pack(arena, probe);
}

static const char *own_subject(const struct lt_network *network, struct lt_arena *arena)
{
    return lt_subject(network, arena, "probe", network->site, network->site);
}

bool lt_namesake_check(struct lt_network *network, struct lt_error *error)
{
    struct lt_text probe = own_probe(network, error->arena);
    natsMsg *answer = NULL;
    lt_nats.natsConnection_Request(&answer, network->connection, own_subject(network, error->arena), probe.data,
                                   (int)probe.size, TIME_TO_ANSWER);
    int64_t store = answer ? lt_record_long(lt_message_content(error->arena, answer), "store") : 0;
    lt_nats.natsMsg_Destroy(answer);
    return !store || store == network->store ||
           lt_fail(error, LT_CONFLICT, "another store is in the network as site %s; give this one another network.site",
                   network->site);
}

static void send_own_probe(struct lt_network *network, const char *subject)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_text probe = own_probe(network, arena);
    lt_nats.natsConnection_Publish(network->connection, subject ? subject : own_subject(network, arena), probe.data,
                                   (int)probe.size);
    lt_arena_free(arena);
}

void lt_namesake_call(struct lt_network *network)
{
    send_own_probe(network, NULL);
}

/* Of two that came in at the same moment, the one with the greater number leaves, and is then refused. */
void lt_namesake_hear(struct lt_network *network, const natsMsg *probe)
{
    struct lt_arena *arena = lt_arena_new();
    int64_t store = lt_record_long(lt_message_content(arena, probe), "store");
    lt_arena_free(arena);
    const char *asker = lt_nats.natsMsg_GetReply(probe);
    if (asker && *asker)
        send_own_probe(network, asker);
    else if (store && store < network->store)
        network->is_troubled = true;
}
