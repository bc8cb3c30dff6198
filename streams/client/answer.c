/* From the server's answer to the terms that the client works by. */
#include "message/policy.h"
#include "streams/client/parts.h"

static const char *frames_url(const struct lt_stream_client *client, const struct lt_stream_terms *terms)
{
    const struct lt_value *port = lt_record_get(terms->answer, "port");
    const char *transport = lt_record_string(terms->answer, "transport");
    struct lt_url root;
    if (!port || !lt_url_read(client->root, &root, &(struct lt_error){terms->arena}))
        return lt_arena_format(terms->arena, "%s" LT_FRAMES_PATH, client->root);
    bool is_ipv6 = strchr(root.host, ':');
    return lt_arena_format(
        terms->arena, "%s%s%s://%s%s%s:%ld" LT_FRAMES_PATH, lt_same(transport, "http") ? "" : "soap.",
        lt_same(transport, "http") || lt_same(transport, "udp") ? transport : "tcp", terms->is_secured ? "s" : "",
        is_ipv6 ? "[" : "", root.host, is_ipv6 ? "]" : "", port->integer);
}

bool lt_stream_offers(const struct lt_value *offer, const char *field, const char *word)
{
    return lt_list_has(lt_record_get(offer, field), word);
}

/* The server's word is not enough: the way must be one that the client can see to be secured. */
static bool check_privacy(struct lt_stream_client *client, const struct lt_stream_terms *terms)
{
    struct lt_url url;
    const char *way = terms->frames_url ? terms->frames_url : client->root;
    bool is_private = (lt_url_read(way, &url, &(struct lt_error){terms->arena}) && url.is_secure) ||
                      (!terms->frames_url && lt_policy_is_private(client->policy));
    return is_private || lt_stream_offers(client->offer, "security", "none") ||
           lt_fail(&client->error, LT_INVALID_OUTPUT, "the server answered with clear text, which was not offered");
}

bool lt_stream_read_answer(struct lt_stream_client *client, struct lt_stream_terms *terms)
{
    const struct lt_value *answer = terms->answer;
    const char *layout = lt_record_string(answer, "layout");
    const char *certificate = lt_record_string(answer, "certificate");
    terms->is_secured = lt_same(lt_record_string(answer, "security"), "tls");
    terms->is_compressed = lt_same(lt_record_string(answer, "compression"), "zstd");
    terms->allows_gaps = lt_same(lt_record_string(answer, "reliability"), "at-most-once");
    terms->position = lt_record_long(answer, "position");
    terms->window = lt_record_long(answer, "window");
    terms->largest = lt_record_long(answer, "largestRecord");
    terms->lifetime = lt_record_long(answer, "lifetimeMs");
    terms->frames_url =
        lt_same(lt_record_string(answer, "representation"), "binary") ? frames_url(client, terms) : NULL;
    if (certificate)
        terms->tls = (struct lt_tls_client){lt_text_of(certificate), .is_pinned = true};
    if (!lt_token_of_context(lt_record_string(answer, "context"), &terms->token) || terms->position < 0 ||
        terms->position > LT_LAST_SEQUENCE || (!layout && !client->receives))
        return lt_fail(&client->error, LT_INVALID_OUTPUT,
                       "the server's answer lacks a context, a position or a layout");
    return check_privacy(client, terms) &&
           (!layout || (terms->layout = lt_layout_read(terms->arena, lt_text_of(layout), &client->error)));
}
