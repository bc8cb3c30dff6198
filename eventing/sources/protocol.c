#include "eventing/sources/protocol.h"

#include "eventing/match/selector.h"
#include "eventing/sources/names.h"
#include "message/soap.h"

#define TOPICS LT_FILTER_DIALECTS "topic"

static const struct lt_source_protocol protocols[] = {
    {
        .name = "eventing-2004",
        .family = LT_FAMILY_EVENTING,
        .ns = LT_NS_EVENTING_2004,
        .addressing_ns = LT_NS_ADDRESSING_2004,
        .has_delivery_mode = true,
        .topic_dialect = TOPICS,
        .xpath_dialect = LT_XPATH_DIALECT,
    },
    {
        .name = "dpws",
        .family = LT_FAMILY_EVENTING,
        .ns = LT_NS_EVENTING_2004,
        .addressing_ns = LT_NS_ADDRESSING,
        .has_delivery_mode = true,
        .topic_dialect = TOPICS,
        .xpath_dialect = LT_XPATH_DIALECT,
        .action_dialect = LT_DPWS_ACTION_DIALECT,
    },
    {
        .name = "eventing-2011",
        .family = LT_FAMILY_EVENTING,
        .ns = LT_NS_EVENTING,
        .addressing_ns = LT_NS_ADDRESSING,
        .topic_dialect = TOPICS,
        .xpath_dialect = LT_EVENTING_XPATH_DIALECT,
    },
    {
        .name = "notification",
        .family = LT_FAMILY_NOTIFICATION,
        .ns = LT_NS_NOTIFICATION,
        .addressing_ns = LT_NS_ADDRESSING,
        .topic_dialect = LT_FULL_TOPIC_DIALECT,
        .xpath_dialect = LT_XPATH_DIALECT,
    },
    {
        .name = "onvif",
        .family = LT_FAMILY_ONVIF,
        .ns = LT_NS_ONVIF,
        .addressing_ns = LT_NS_ADDRESSING,
        .topic_dialect = LT_CONCRETE_SET,
        .xpath_dialect = LT_ITEM_FILTER,
    },
    {.name = "poll", .family = LT_FAMILY_POLL},
};

const struct lt_source_protocol *lt_source_protocol_named(const char *name)
{
    for (size_t i = 0; i < LT_COUNT(protocols); i++)
        if (lt_same(protocols[i].name, name))
            return &protocols[i];
    return NULL;
}
