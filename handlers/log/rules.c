#include "handlers/log/rules.h"

#include "base/xml.h"
#include "base/xpath/xpath.h"

enum {
    USUAL_SIZE = 16 * 1024,
    MOST_MASKS = 128,
    TRIAL_WORK = 1000 * 1000,
};

static bool is_among(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; name && i < count; i++)
        if (lt_text_is_any_case(lt_text_of(name), names[i]))
            return true;
    return false;
}

bool lt_log_rules_name(const struct lt_log_rules *rules, const char *name)
{
    return is_among(name, rules->names, rules->name_count);
}

bool lt_log_rules_member(const struct lt_log_rules *rules, const char *name)
{
    return lt_log_rules_name(rules, name) || is_among(name, rules->last_steps, rules->last_step_count);
}

void lt_log_rules_add_name(struct lt_log_rules *rules, const char *name)
{
    if (!lt_log_rules_name(rules, name))
        *LT_PUSH(rules->arena, rules->names, rules->name_count) = lt_arena_string(rules->arena, name);
}

/* Types do not depend on the document, so a trial on any shows whether it gives nodes. */
static bool selects_nodes(struct lt_text program, struct lt_error *error)
{
    struct lt_xml_source source = {LT_TEXT("<trial/>"), .limits = &lt_default_limits};
    xmlXPathObject *result = lt_xpath_evaluate(&(struct lt_xpath_run){lt_xpath_context(error->arena), program, NULL,
                                                                      lt_xml_parse_into(error->arena, &source, error),
                                                                      &(struct lt_allowance){TRIAL_WORK}});
    bool selects = result && result->type == XPATH_NODESET;
    xmlXPathFreeObject(result);
    return selects || lt_fail(error, LT_INVALID_INPUT, "expected an XPath 1.0 that selects nodes");
}

static bool names_element(const struct lt_xpath_token *tokens, size_t index)
{
    if (tokens[index].kind != LT_XPATH_NAME || lt_text_ends_with(tokens[index].text, "*"))
        return false;
    if (index >= 2 && tokens[index - 2].kind == LT_XPATH_AXIS)
        return !lt_text_is(tokens[index - 2].text, "attribute") && !lt_text_is(tokens[index - 2].text, "namespace");
    return !index || !lt_xpath_token_is(&tokens[index - 1], "@");
}

static void warn_of_bare_name(struct lt_reader *reader, const struct lt_node *node, const struct lt_xpath_token *tokens)
{
    for (size_t i = 0; tokens[i].kind != LT_XPATH_END; i++) {
        if (!names_element(tokens, i) || memchr(tokens[i].text.data, ':', tokens[i].text.size))
            continue;
        lt_warning(reader, node->place,
                   "mask: in an XPath, %s matches only an element in no namespace, and a task's are in one; give it a "
                   "prefix from `namespaces`, or list the name alone",
                   lt_quote(reader->arena, tokens[i].text));
        return;
    }
}

/* Of each path in a union. Predicates are passed over, which errs on the side of masking. */
static void add_last_steps(struct lt_log_rules *rules, const struct lt_xpath_token *tokens)
{
    const struct lt_xpath_token *last = NULL;
    int depth = 0;
    for (size_t i = 0; !i || tokens[i - 1].kind != LT_XPATH_END; i++) {
        const struct lt_xpath_token *token = &tokens[i];
        depth += lt_xpath_token_is(token, "[") - lt_xpath_token_is(token, "]");
        if (depth)
            continue;
        if (token->kind == LT_XPATH_NAME) {
            last = names_element(tokens, i) ? token : NULL;
        } else if (last && (token->kind == LT_XPATH_END || lt_xpath_token_is(token, "|"))) {
            const char *name = lt_text_copy(rules->arena, last->text).data;
            const char *colon = strchr(name, ':');
            *LT_PUSH(rules->arena, rules->last_steps, rules->last_step_count) = colon ? colon + 1 : name;
            last = NULL;
        }
    }
}

static void read_mask(struct lt_reader *reader, const struct lt_node *node, struct lt_log_rules *rules)
{
    const char *text = lt_read_string(reader, node, "");
    if (!strchr(text, '/')) {
        if (!*text || strpbrk(text, ":@*[("))
            lt_mistake(reader, node->place, "mask: expected a name without a prefix, or an XPath such as //p:card");
        lt_log_rules_add_name(rules, text);
        return;
    }
    struct lt_error error = {lt_arena_new()};
    struct lt_xpath_source source = {lt_xpath_tokens(error.arena, text), {reader->environment->namespaces}};
    struct lt_text program;
    if (lt_xpath_rewrite(rules->arena, &source, &program, &error) && selects_nodes(program, &error)) {
        *LT_PUSH(rules->arena, rules->programs, rules->program_count) = program;
        warn_of_bare_name(reader, node, source.tokens);
        add_last_steps(rules, source.tokens);
    } else {
        lt_mistake(reader, node->place, "mask: %s", error.reason);
    }
    lt_arena_free(error.arena);
}

static void read_settings(struct lt_reader *reader, const struct lt_node *node, struct lt_log_rules *rules)
{
    const struct lt_node *masks = lt_node_get(node, "mask");
    lt_read_keys(reader, node, "mask size decrypted");
    rules->shows_decrypted = lt_read_boolean(reader, lt_node_get(node, "decrypted"), false);
    rules->size = lt_read_size(reader, lt_node_get(node, "size"), USUAL_SIZE);
    if (rules->size > LT_LARGEST_LOGGED)
        lt_mistake(reader, lt_node_get(node, "size")->place, "size can be 1MiB at most");
    size_t count = lt_read_sequence(reader, masks) ? masks->count : 0;
    if (count > MOST_MASKS)
        lt_mistake(reader, masks->place, "mask can have %d items at most", MOST_MASKS);
    for (size_t i = 0; i < count; i++)
        read_mask(reader, masks->children[i], rules);
}

struct lt_log_rules *lt_log_rules_new(void)
{
    static const char *const always[] = {"Password", "Nonce",     "Authorization", "Proxy-Authorization",
                                         "Cookie",   "Set-Cookie"};
    struct lt_arena *arena = lt_arena_new();
    struct lt_log_rules *rules = LT_NEW(arena, struct lt_log_rules);
    *rules = (struct lt_log_rules){arena, 1, USUAL_SIZE};
    for (size_t i = 0; i < LT_COUNT(always); i++)
        lt_log_rules_add_name(rules, always[i]);
    return rules;
}

struct lt_log_rules *lt_log_rules_read(struct lt_reader *reader, const struct lt_node *node)
{
    bool has_settings = node && node->kind == LT_NODE_MAPPING && !lt_node_is_secret(node);
    if (!has_settings && !lt_read_boolean(reader, node, false))
        return NULL;
    struct lt_log_rules *rules = lt_log_rules_new();
    if (has_settings)
        read_settings(reader, node, rules);
    return rules;
}

struct lt_log_rules *lt_log_rules_hold(struct lt_log_rules *rules)
{
    if (rules)
        atomic_fetch_add(&rules->holders, 1);
    return rules;
}

void lt_log_rules_let_go(void *rules)
{
    struct lt_log_rules *own = rules;
    if (own && atomic_fetch_sub(&own->holders, 1) == 1)
        lt_arena_free(own->arena);
}
