#include "client/nodes.h"

#include "client/url.h"
#include "io/transfer.h"

enum {
    LONGEST_SEARCH = 3000,
    FIRST_SERVER_ERROR = 500,
};

/* A comma may also stand inside a URL. */
static struct lt_text next_url(struct lt_text *rest)
{
    const char *comma = strchr(rest->data, ',');
    while (comma && !lt_is_url(comma + 1 + strspn(comma + 1, " ")))
        comma = strchr(comma + 1, ',');
    struct lt_text url = {rest->data, comma ? (size_t)(comma - rest->data) : rest->size};
    *rest = lt_text_from(*rest, comma ? url.size + 1 + strspn(comma + 1, " ") : url.size);
    return url;
}

bool lt_nodes_read(const char *text, struct lt_nodes *nodes, struct lt_error *error)
{
    *nodes = (struct lt_nodes){0};
    struct lt_text rest = lt_text_of(text);
    do {
        struct lt_text url = next_url(&rest);
        struct lt_url parts;
        if (!lt_url_read(lt_text_copy(error->arena, url).data, &parts, error))
            return false;
        if ((nodes->count || rest.size) && (!parts.transport->is_http || nodes->count == LT_MOST_NODES))
            return lt_fail(error, LT_INVALID_INPUT, "a list of nodes has up to %d http or https URLs", LT_MOST_NODES);
        *LT_PUSH(error->arena, nodes->roots, nodes->count) =
            lt_arena_copy(error->arena, url.data, url.size - lt_text_ends_with(url, "/"));
    } while (rest.size);
    return true;
}

static size_t pass_over(char *data, size_t one, size_t size, void *nothing)
{
    (void)data;
    (void)one;
    (void)nothing;
    return size;
}

static CURL *new_probe(struct lt_arena *arena, const char *root, const struct lt_tls_client *tls, int64_t timeout)
{
    struct lt_url url;
    CURL *easy = lt_transfer_easy_new();
    lt_transfer_set_tls(easy, tls);
    curl_easy_setopt(easy, CURLOPT_URL, lt_arena_format(arena, "%s/health", root));
    curl_easy_setopt(easy, CURLOPT_PRIVATE, root);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, pass_over);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS,
                     (long)(timeout > 0 && timeout < LONGEST_SEARCH ? timeout : LONGEST_SEARCH));
    if (lt_url_read(root, &url, &(struct lt_error){arena}) && url.is_loopback)
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
    return easy;
}

/* Of those that have ended since the last look, the quickest that is well; or NULL. One that answers
 * but is not well, such as a node that drains, becomes `*fallback`. */
static const char *winner_of(CURLM *race, char **fallback)
{
    char *winner = NULL;
    curl_off_t best = 0;
    int left;
    for (const CURLMsg *news; (news = curl_multi_info_read(race, &left));) {
        long status = 0;
        curl_off_t time = 0;
        curl_easy_getinfo(news->easy_handle, CURLINFO_RESPONSE_CODE, &status);
        curl_easy_getinfo(news->easy_handle, CURLINFO_TOTAL_TIME_T, &time);
        if (news->data.result == CURLE_OK && !*fallback)
            curl_easy_getinfo(news->easy_handle, CURLINFO_PRIVATE, fallback);
        if (news->data.result == CURLE_OK && status < FIRST_SERVER_ERROR && (!winner || time < best)) {
            curl_easy_getinfo(news->easy_handle, CURLINFO_PRIVATE, &winner);
            best = time;
        }
    }
    return winner;
}

const char *lt_nodes_nearest(const struct lt_nodes *nodes, const struct lt_tls_client *tls, int64_t timeout)
{
    if (nodes->count == 1)
        return nodes->roots[0];
    struct lt_arena *arena = lt_arena_new();
    CURL *probes[LT_MOST_NODES];
    for (size_t i = 0; i < nodes->count; i++)
        probes[i] = new_probe(arena, nodes->roots[i], tls, timeout);
    CURLM *race = lt_allocated(curl_multi_init());
    for (size_t i = 0; i < nodes->count; i++)
        curl_multi_add_handle(race, probes[i]);
    const char *winner = NULL;
    char *fallback = NULL;
    for (int running;
         curl_multi_perform(race, &running) == CURLM_OK && !(winner = winner_of(race, &fallback)) && running;)
        curl_multi_poll(race, NULL, 0, LONGEST_SEARCH, NULL);
    for (size_t i = 0; i < nodes->count; i++) {
        curl_multi_remove_handle(race, probes[i]);
        curl_easy_cleanup(probes[i]);
    }
    curl_multi_cleanup(race);
    lt_arena_free(arena);
    return winner ? winner : fallback ? fallback : nodes->roots[0];
}
