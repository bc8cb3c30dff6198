/* `lather call -v`: each request and reply, on stderr. Masking is the message log's, with names that are guessed from
 * the messages themselves, since no app says which are secret. */
#include <stdio.h>

#include "base/config/node_build.h"
#include "base/secrets.h"
#include "cli/call.h"
#include "client/http/fields.h"
#include "contract/messages.h"
#include "contract/names.h"
#include "handlers/log/record.h"
#include "message/mime/package.h"
#include "message/mime/packaging.h"

enum {
    MOST_SHOWN = 256 * 1024, /* of one body */
    MARGIN = 1024,           /* holds as much of a secret, in any spelling, as it takes to recognise it */
    MOST_NAMES = 256,
};

struct watch {
    struct lt_watcher watcher;
    const char *masks;            /* of --mask, or NULL */
    const struct lt_value *names; /* a list of those that the schema marks as sensitive */
};

struct showing {
    struct lt_arena *arena;
    struct lt_log_rules *rules;
    struct lt_masking masking;
    struct lt_buffer out;
    char mark;
};

struct body {
    const char *text;       /* masked by names; NULL where it is not shown */
    struct lt_value *notes; /* a list of lines about the rest */
};

static bool looks_secret(const char *text)
{
    static const char *const words[] = {"passw",   "passphrase", "pwd",        "secret",    "token",     "apikey",
                                        "api_key", "api-key",    "credential", "sessionid", "sessionkey"};
    for (size_t i = 0; i < LT_COUNT(words); i++)
        if (strcasestr(text, words[i]))
            return true;
    return false;
}

static void guess_name(struct showing *showing, const char *name)
{
    if (name && showing->rules->name_count < MOST_NAMES && looks_secret(name))
        lt_log_rules_add_name(showing->rules, name);
}

static bool is_reference(const xmlNode *element)
{
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next)
        if (lt_same((const char *)attribute->name, "href") || xmlStrcasecmp(attribute->name, BAD_CAST "ref") == 0)
            return true;
    return false;
}

/* One with several values in it, such as a UsernameToken, is only a wrapper; and a certificate is public. */
static bool may_be_secret(const xmlNode *element)
{
    const xmlNode *child = lt_xml_element_from(element->children);
    if (child && (lt_xml_element_from(child->children) || lt_xml_element_from(child->next)))
        return false;
    return !lt_same(lt_xml_local(element), "BinarySecurityToken") &&
           !lt_same(lt_xml_local(element), "SecurityTokenReference");
}

static void guess_names(struct showing *showing, const xmlNode *element)
{
    if (may_be_secret(element)) {
        guess_name(showing, lt_xml_local(element));
        guess_name(showing, lt_xml_attribute(element, NULL, "name"));
    }
    for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next)
        guess_name(showing, (const char *)attribute->name);
    LT_EACH_ELEMENT (child, element)
        guess_names(showing, child);
}

/* Whether it is the value in a map's entry, whose key is a secret's name. */
static bool follows_secret_key(const struct showing *showing, const xmlNode *element)
{
    const xmlNode *key = lt_xml_element_from(element->parent->children);
    if (strcasecmp(lt_xml_local(element), "value") != 0 || lt_xml_element_from(key->next) != element)
        return false;
    const char *name = lt_xml_token(showing->arena, key);
    return looks_secret(name) || lt_log_rules_name(showing->rules, name);
}

/* Whether a secret stands apart from its name, where masking by names would miss it. */
static bool has_stray_secret(const struct showing *showing, const xmlNode *element, bool is_masked)
{
    is_masked |= lt_log_rules_name(showing->rules, lt_xml_local(element)) ||
                 lt_log_rules_name(showing->rules, lt_xml_attribute(element, NULL, "name"));
    if (is_masked ? is_reference(element) : follows_secret_key(showing, element))
        return true;
    LT_EACH_ELEMENT (child, element)
        if (has_stray_secret(showing, child, is_masked))
            return true;
    return false;
}

static bool mentions_secret(const struct showing *showing, struct lt_text text)
{
    for (size_t i = 0; i < showing->rules->name_count; i++)
        if (strcasestr(text.data, showing->rules->names[i]))
            return true;
    return looks_secret(text.data) || strlen(text.data) != text.size;
}

static void add_note(struct showing *showing, struct body *body, const char *note)
{
    lt_list_add(showing->arena, body->notes, lt_value_string(showing->arena, note));
}

/* A body is shown as it is, unless a name in it may be a secret's. */
static void read_text(struct showing *showing, struct body *body, const char *type, struct lt_text text)
{
    struct lt_arena *arena = showing->arena;
    text = lt_text_copy(arena, text);
    if (!mentions_secret(showing, text)) {
        body->text = text.data;
        return;
    }
    struct lt_xml_source source = {text, type ? lt_field_parameter(arena, type, "charset") : NULL, &lt_default_limits};
    xmlNode *root = lt_xml_parse_into(arena, &source, &(struct lt_error){arena});
    if (root)
        guess_names(showing, root);
    bool has_stray = root && has_stray_secret(showing, root, false);
    if (root && lt_mask_document(&showing->masking, root) && !has_stray && showing->rules->name_count < MOST_NAMES &&
        showing->masking.secrets->list.count < LT_MOST_LOGGED_SECRETS)
        body->text = lt_xml_element_value(arena, root)->text.data;
    else
        add_note(showing, body,
                 lt_arena_format(arena, "[%zu bytes, in which a secret could not be masked]", text.size));
}

static struct body read_body(struct showing *showing, const char *type, struct lt_text bytes)
{
    struct body body = {.notes = lt_list_new(showing->arena)};
    if (!lt_is_packaged(lt_packaging_of(type))) {
        read_text(showing, &body, type, bytes);
        return body;
    }
    struct lt_package *package = lt_package_new(type, &lt_default_limits);
    bool is_whole = lt_package_feed(package, bytes) && lt_package_finish(package);
    if (is_whole)
        read_text(showing, &body, package->root->type, lt_buffer_text(&package->root->bytes));
    else
        add_note(showing, &body, "[a package, which is streamed or cannot be read]");
    for (size_t i = 0; is_whole && i < package->count; i++) {
        const struct lt_attachment *part = package->attachments[i];
        add_note(showing, &body,
                 lt_arena_format(showing->arena, "[the attachment %s, of the type %s]", part->id ? part->id : "",
                                 part->type ? part->type : "text/plain"));
    }
    lt_package_free(package);
    return body;
}

static void add_lines(struct showing *showing, const char *text)
{
    size_t size = strnlen(text, MOST_SHOWN + MARGIN);
    struct lt_text rest = lt_text_of(lt_mask_noted(&showing->masking, lt_arena_copy(showing->arena, text, size)));
    if (text[size])
        rest.size = rest.size > MARGIN ? rest.size - MARGIN : 0;
    do {
        struct lt_text line = lt_text_split(&rest, '\n');
        line.size -= lt_text_ends_with(line, "\r");
        lt_buffer_format(&showing->out, "%c%s", showing->mark, line.size ? " " : "");
        lt_buffer_add_printable(&showing->out, line, SIZE_MAX);
        lt_buffer_add_byte(&showing->out, '\n');
    } while (rest.size);
    if (text[size])
        lt_buffer_format(&showing->out, "%c [and %zu bytes more]\n", showing->mark, strlen(text + size) + MARGIN);
}

/* Without its login, and the values of its query. */
static const char *shown_url(struct showing *showing, const char *text)
{
    struct lt_url url;
    if (text[0] == '/' && text[1] != '/')
        url = (struct lt_url){.origin = "", .target = text};
    else if (!lt_url_read(text, &url, &(struct lt_error){showing->arena}))
        return LT_MASK;
    struct lt_text query = lt_text_of(url.target);
    lt_text_split(&query, '?');
    while (query.size) {
        struct lt_text value = lt_text_split(&query, '&');
        if (looks_secret(lt_text_copy(showing->arena, lt_text_split(&value, '=')).data))
            lt_masking_note(&showing->masking,
                            lt_value_string(showing->arena, lt_text_copy(showing->arena, value).data));
    }
    return lt_location_shown(showing->arena, lt_arena_format(showing->arena, "%s%s", url.origin, url.target));
}

static void add_message(struct showing *showing, const char *first_line, const struct lt_wire *head, struct body body)
{
    add_lines(showing, first_line);
    for (size_t i = 0; i < head->field_count; i++) {
        const struct lt_wire_field *field = &head->fields[i];
        bool is_secret = lt_log_rules_name(showing->rules, field->name) || looks_secret(field->name);
        const char *value = strcasecmp(field->name, "Location") == 0 ? shown_url(showing, field->value) : field->value;
        add_lines(showing, lt_arena_format(showing->arena, "%s: %s", field->name, is_secret ? LT_MASK : value));
    }
    add_lines(showing, "");
    if (body.text && *body.text)
        add_lines(showing, body.text);
    for (size_t i = 0; body.notes && i < body.notes->list.count; i++)
        add_lines(showing, body.notes->list.items[i]->text.data);
}

static struct lt_log_rules *read_rules(struct lt_arena *arena, const struct watch *watch, struct lt_error *error)
{
    static const struct lt_environment environment = {.limits = &lt_default_limits};
    struct lt_reader reader = {arena, .environment = &environment};
    struct lt_node *settings = lt_mapping_new(arena, (struct lt_place){""}, NULL);
    lt_mapping_add_list(arena, settings, "mask", watch->masks);
    struct lt_log_rules *rules = lt_log_rules_read(&reader, settings);
    lt_arena_on_free(arena, lt_log_rules_let_go, rules);
    for (size_t i = 0; i < watch->names->list.count; i++)
        lt_log_rules_add_name(rules, watch->names->list.items[i]->text.data);
    if (reader.mistake_count || rules->program_count)
        lt_error_set(error, LT_INVALID_INPUT, "--mask takes names without a prefix");
    return rules;
}

/* A reply may quote its request, so that is read again for its secrets. The documents of a WSDL are not shown. */
static void show(const struct lt_watcher *watcher, const struct lt_request *request, const struct lt_outcome *outcome)
{
    struct lt_arena *arena = lt_arena_new();
    struct lt_error ignored = {arena};
    struct showing showing = {arena, read_rules(arena, LT_CONTAINER(watcher, struct watch, watcher), &ignored),
                              .mark = outcome ? '<' : '>'};
    showing.masking = lt_masking_begin(arena, showing.rules);
    const char *const logins[] = {request->access.password, lt_login_credential(arena, &request->access)};
    for (size_t i = 0; i < LT_COUNT(logins); i++)
        lt_masking_note(&showing.masking, logins[i] ? lt_value_string(arena, logins[i]) : NULL);
    const char *url = shown_url(&showing, request->url);
    struct body body =
        request->content_type ? read_body(&showing, request->content_type, request->body) : (struct body){0};
    if (!outcome) {
        struct lt_wire head = {0};
        lt_fields_without_curl(request, &head, &ignored);
        add_message(&showing, lt_arena_format(arena, "%s %s", request->method, url), &head, body);
    } else if (outcome->reply.status) {
        const struct lt_wire *reply = &outcome->reply;
        if (request->content_type)
            body = read_body(&showing, lt_wire_get(reply, "Content-Type"), lt_buffer_text(&reply->body));
        add_message(&showing, lt_arena_format(arena, "%d", reply->status), reply, body);
    }
    fputs(lt_buffer_string(&showing.out), stderr);
    lt_buffer_free(&showing.out);
    lt_arena_free(arena);
}

const struct lt_watcher *lt_call_watcher(const struct lt_invocation *invocation, const struct lt_value *names)
{
    struct watch *watch = LT_NEW(invocation->arena, struct watch);
    *watch = (struct watch){{show}, lt_option(invocation, "mask", NULL), names};
    read_rules(invocation->arena, watch, invocation->error);
    return invocation->error->kind ? NULL : &watch->watcher;
}

static void note_type(struct lt_arena *arena, struct lt_names *seen, const struct lt_type *type, struct lt_value *names)
{
    const struct lt_type **queue = NULL;
    size_t count = 0;
    *LT_PUSH(arena, queue, count) = type;
    for (size_t next = 0; next < count; next++) {
        for (type = queue[next]; type->item;)
            type = type->item;
        struct lt_symbol symbol = {LT_SYMBOL_TYPE, {.local = ""}, type};
        if (lt_names_find(seen, symbol))
            continue;
        lt_names_add(seen, symbol, type);
        for (size_t i = 0; i < type->field_count; i++) {
            *LT_PUSH(arena, queue, count) = type->fields[i].type;
            if (type->fields[i].is_sensitive)
                lt_list_add(arena, names, lt_value_string(arena, type->fields[i].name));
        }
    }
}

void lt_call_note_sensitive(struct lt_arena *arena, const struct lt_contract_operation *operation,
                            struct lt_value *names)
{
    struct lt_names *seen = lt_names_new(arena);
    note_type(arena, seen, lt_message_type(arena, &operation->request), names);
    note_type(arena, seen, lt_message_type(arena, &operation->reply), names);
}
