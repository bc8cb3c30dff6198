/* Brings the policies that are attached to an operation into normal form (WS-Policy 1.5 §4.3). What cannot be read is
 * an obstacle to that operation's callers, and leaves the contract usable. */
#include "contract/policy_write.h"
#include "contract/read/reading.h"

#define NS_POLICY_2004 "http://schemas.xmlsoap.org/ws/2004/09/policy"

enum {
    MOST_ALTERNATIVES = 64,
    DEEPEST_POLICY = 32,
};

static struct lt_policy_offer read_expression(struct lt_wsdl_reading *reading, struct lt_site site,
                                              struct lt_policy_scope scope);

static bool is_operator(const xmlNode *node, const char *local)
{
    return lt_xml_is(node, LT_NS_POLICY, local) || lt_xml_is(node, NS_POLICY_2004, local);
}

static const char *policy_attribute(const xmlNode *node, const char *local)
{
    const char *value = lt_xml_attribute(node, LT_NS_POLICY, local);
    return value ? value : lt_xml_attribute(node, NS_POLICY_2004, local);
}

/* Of those that we cannot honour, one is enough to name. */
static void add(struct lt_wsdl_reading *reading, struct lt_policy_offer *offer, struct lt_alternative terms)
{
    if (offer->count >= MOST_ALTERNATIVES)
        terms = (struct lt_alternative){.obstacle = "more than 64 alternatives"};
    for (size_t i = 0; i < offer->count; i++)
        if (terms.obstacle ? offer->alternatives[i].obstacle != NULL
                           : lt_alternatives_equal(&offer->alternatives[i], &terms))
            return;
    *LT_PUSH(reading->scratch, offer->alternatives, offer->count) = terms;
}

static struct lt_policy_offer only(struct lt_wsdl_reading *reading, struct lt_alternative terms)
{
    struct lt_policy_offer offer = {0};
    add(reading, &offer, terms);
    return offer;
}

/* What a token is for, such as SAML, says more than the binding that holds it. */
static struct lt_alternative join(const struct lt_alternative *left, const struct lt_alternative *right)
{
    bool says_more =
        right->obstacle && (!left->obstacle || (!strchr(left->obstacle, '(') && strchr(right->obstacle, '(')));
    return (struct lt_alternative){left->asked | right->asked, says_more ? right->obstacle : left->obstacle,
                                   left->suite ? left->suite : right->suite, left->hash ? left->hash : right->hash,
                                   left->cipher ? left->cipher : right->cipher};
}

static struct lt_policy_offer both(struct lt_wsdl_reading *reading, struct lt_site site, struct lt_policy_offer left,
                                   struct lt_policy_offer right)
{
    struct lt_policy_offer offer = {0};
    if (!lt_reading_spend(reading, site, left.count * right.count))
        return offer;
    for (size_t i = 0; i < left.count; i++)
        for (size_t j = 0; j < right.count; j++)
            add(reading, &offer, join(&left.alternatives[i], &right.alternatives[j]));
    return offer;
}

static struct lt_policy_offer read_reference(struct lt_wsdl_reading *reading, struct lt_text uri,
                                             struct lt_policy_scope scope)
{
    const struct lt_definition *policy = NULL;
    if (lt_text_starts_with(uri, "#")) {
        const char *id = lt_text_copy(reading->scratch, lt_text_from(uri, 1)).data;
        policy = lt_names_find(reading->definitions, (struct lt_symbol){LT_SYMBOL_POLICY, {.local = id}});
    }
    if (policy)
        return read_expression(reading, policy->site, scope);
    return only(reading,
                (struct lt_alternative){.obstacle = lt_arena_format(reading->arena, "the policy %s, which it lacks",
                                                                    lt_quote(reading->scratch, uri))});
}

/* `offer`, together with the policies that are attached to the site or nested in it. */
static struct lt_policy_offer add_attached(struct lt_wsdl_reading *reading, struct lt_policy_offer offer,
                                           struct lt_site site, struct lt_policy_scope scope)
{
    const char *uris = policy_attribute(site.node, "PolicyURIs");
    struct lt_text rest = lt_text_of(uris ? uris : "");
    for (struct lt_text uri; (uri = lt_simple_next_word(&rest)).size;)
        offer = both(reading, site, offer, read_reference(reading, uri, scope));
    LT_EACH_ELEMENT (child, site.node)
        if (is_operator(child, "Policy") || is_operator(child, "PolicyReference"))
            offer = both(reading, site, offer, read_expression(reading, lt_site_at(site, child), scope));
    return offer;
}

static struct lt_policy_offer read_assertion(struct lt_wsdl_reading *reading, struct lt_site site,
                                             struct lt_policy_scope scope)
{
    reading->has_met_mtom |=
        lt_xml_is(site.node, NS_POLICY_2004 "/optimizedmimeserialization", "OptimizedMimeSerialization") ||
        lt_xml_is(site.node, "http://www.w3.org/2007/08/soap12-mtom-policy", "MTOM");
    if (lt_is_of_other_subject(site.node))
        return only(reading, (struct lt_alternative){0});
    struct lt_alternative terms = lt_read_assertion(reading, site.node, scope);
    bool is_optional = lt_reading_is_true(policy_attribute(site.node, "Optional")) ||
                       (terms.obstacle && lt_reading_is_true(policy_attribute(site.node, "Ignorable")));
    if (!lt_same(lt_xml_local(site.node), "X509Token"))
        scope.role = lt_xml_local(site.node);
    struct lt_policy_offer offer = add_attached(reading, only(reading, terms), site, scope);
    if (is_optional)
        add(reading, &offer, (struct lt_alternative){0});
    return offer;
}

static struct lt_policy_offer read_expression(struct lt_wsdl_reading *reading, struct lt_site site,
                                              struct lt_policy_scope scope)
{
    if (++scope.depth > DEEPEST_POLICY || !lt_reading_spend(reading, site, 1))
        return only(reading, (struct lt_alternative){.obstacle = "policies that are nested more than 32 deep"});
    if (is_operator(site.node, "PolicyReference")) {
        const char *uri = lt_site_get(site, "URI");
        return read_reference(reading, lt_text_of(uri ? uri : ""), scope);
    }
    bool is_choice = is_operator(site.node, "ExactlyOne");
    if (!is_choice && !is_operator(site.node, "All") && !is_operator(site.node, "Policy"))
        return read_assertion(reading, site, scope);
    struct lt_policy_offer offer = is_choice ? (struct lt_policy_offer){0} : only(reading, (struct lt_alternative){0});
    LT_EACH_ELEMENT (child, site.node) {
        struct lt_policy_offer inner = read_expression(reading, lt_site_at(site, child), scope);
        for (size_t i = 0; is_choice && i < inner.count; i++)
            add(reading, &offer, inner.alternatives[i]);
        if (!is_choice)
            offer = both(reading, site, offer, inner);
    }
    return offer.count ? offer : only(reading, (struct lt_alternative){.obstacle = "a choice among no alternatives"});
}

void lt_read_policies(struct lt_wsdl_reading *reading, struct lt_site site, unsigned messages,
                      struct lt_policy_offer *offer)
{
    if (!site.node)
        return;
    struct lt_alternative nothing = {0};
    struct lt_policy_offer before = offer->count ? *offer : (struct lt_policy_offer){&nothing, 1};
    reading->has_met_mtom = false;
    struct lt_policy_offer after = add_attached(reading, before, site, (struct lt_policy_scope){messages, ""});
    offer->has_mtom |= reading->has_met_mtom;
    if (after.alternatives == before.alternatives ||
        (after.count == 1 && lt_alternatives_equal(after.alternatives, &nothing)))
        return;
    *offer = (struct lt_policy_offer){LT_NEW_ARRAY(reading->arena, struct lt_alternative, after.count), after.count,
                                      offer->has_mtom};
    for (size_t i = 0; i < after.count; i++)
        offer->alternatives[i] = after.alternatives[i];
}
