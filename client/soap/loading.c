#include "client/soap/loading.h"

#include <strings.h>
#include <unistd.h>

#include "base/file.h"
#include "base/identity.h"
#include "client/http/proxy.h"
#include "client/http/status.h"
#include "message/exchange.h"
#include "message/html.h"

/* Of the file beside a kept document that has the URL to which a redirect led. */
#define MOVED_ENDING ".moved"

enum {
    LONGEST_STEM = 60,
    DIGEST_DIGITS = 12,
    APP_TIMEOUT = 30 * 1000,
};

struct fetched {
    const char *path;
    struct lt_text content;
};

struct loader {
    struct lt_contract_loading *loading;
    struct lt_arena *scratch;
    struct lt_reader *reader;  /* of the app, or NULL */
    const char *given_origin;  /* of the WSDL's URL; NULL for a file */
    const char *living_origin; /* the same after redirects */
    const char *found_at;      /* where the last document came from */
    struct fetched *fetched;   /* to be kept, once all of it has proved to be a contract */
    size_t fetched_count;
};

static void add_file_name(struct lt_buffer *out, const char *text, size_t size)
{
    for (size_t i = 0; i < size && i < LONGEST_STEM; i++)
        lt_buffer_add(out, lt_is_letter(text[i]) || lt_is_digit(text[i]) || text[i] == '.' ? &text[i] : "-", 1);
}

/* The digest tells URLs apart. The rest is for people, and has no query or login, which may be secret. */
const char *lt_import_path(struct lt_arena *arena, const char *folder, const char *url)
{
    struct lt_buffer name = {0};
    struct lt_url parts;
    lt_buffer_add(&name, lt_digest(arena, lt_text_of(url)), DIGEST_DIGITS);
    if (lt_url_read(url, &parts, &(struct lt_error){arena})) {
        const char *last = strrchr(lt_arena_copy(arena, parts.target, strcspn(parts.target, "?")), '/');
        lt_buffer_add_byte(&name, '-');
        add_file_name(&name, parts.host, strlen(parts.host));
        add_file_name(&name, last, last && last[1] ? strlen(last) : 0);
    }
    return lt_path_join(arena, folder, lt_buffer_finish(&name, arena).data);
}

static const char *origin_of(struct lt_arena *arena, const char *location)
{
    struct lt_url url;
    return lt_is_url(location) && lt_url_read(location, &url, &(struct lt_error){arena}) ? url.origin : NULL;
}

static bool is_at(const struct loader *loader, const char *origin, const char *url)
{
    const char *own = origin_of(loader->scratch, url);
    return origin && own && strcasecmp(origin, own) == 0;
}

static bool read_file(const struct loader *loader, struct lt_arena *arena, const char *path, struct lt_text *content,
                      struct lt_error *error)
{
    struct lt_files *files = loader->loading->files;
    return files ? lt_files_read(files, path, content, error)
                 : lt_file_read(arena, path, lt_default_limits.envelope, content, error);
}

/* The mistakes in lather.yaml have been reported already. */
static const struct lt_proxy *proxy_of_app(struct lt_reader reader)
{
    reader.mistakes = NULL;
    reader.mistake_count = 0;
    return lt_proxy_read(&reader, lt_node_get(lt_read_document(&reader, "lather.yaml"), "proxy"));
}

static struct lt_blocking *client_of(struct loader *loader)
{
    struct lt_contract_loading *loading = loader->loading;
    if (loading->client)
        return loading->client;
    loading->client = lt_blocking_new(loader->scratch, &(struct lt_chain){0});
    lt_blocking_set_tls(loading->client, &loading->access.tls);
    lt_blocking_set_proxy(loading->client, loader->reader ? proxy_of_app(*loader->reader) : NULL);
    return loading->client;
}

static void get(struct loader *loader, struct lt_http_call *call, const char *url, struct lt_access access)
{
    lt_buffer_free(&call->outcome.reply.body);
    *call = (struct lt_http_call){.outcome.error.arena = loader->scratch};
    call->request = (struct lt_request){
        .access = access,
        .method = "GET",
        .url = url,
        .timeout = loader->loading->timeout,
        .is_idempotent = true,
        .may_change_host = true,
    };
    lt_blocking_send(client_of(loader), call);
}

static bool download(struct loader *loader, struct lt_arena *arena, const char *url, struct lt_text *content,
                     struct lt_error *error)
{
    const struct lt_access *access = &loader->loading->access;
    struct lt_http_call call = {0};
    struct lt_outcome *outcome = &call.outcome;
    get(loader, &call, url, (struct lt_access){.proxy = access->proxy});
    if (outcome->reply.status == 401 && access->login && access->login != LT_LOGIN_OAUTH2 &&
        is_at(loader, loader->given_origin, call.request.url))
        get(loader, &call, call.request.url, *access);
    if (!outcome->error.kind && (!lt_status_is_success(outcome->reply.status) ||
                                 lt_html_page_words(loader->scratch, lt_buffer_text(&outcome->reply.body))))
        lt_status_explain(&outcome->reply, call.origin, &outcome->error);
    *content = lt_buffer_finish(&outcome->reply.body, arena);
    loader->found_at = call.request.url;
    if (outcome->error.kind)
        lt_error_copy(error, &outcome->error);
    return !outcome->error.kind;
}

static void note_fetched(struct loader *loader, const char *path, struct lt_text content)
{
    struct lt_files *files = loader->loading->files;
    content = lt_text_copy(files ? files->arena : loader->scratch, content);
    *LT_PUSH(loader->scratch, loader->fetched, loader->fetched_count) = (struct fetched){path, content};
    if (files)
        lt_record_set(files->arena, files->read, lt_arena_string(files->arena, path),
                      lt_value_text(files->arena, LT_BYTES, content));
}

static bool fetch_once(struct loader *loader, struct lt_arena *arena, const char *url, struct lt_text *content,
                       struct lt_error *error)
{
    const struct lt_contract_loading *loading = loader->loading;
    bool is_kept = loading->folder && (loading->files || !is_at(loader, loader->living_origin, url));
    const char *path = is_kept ? lt_import_path(loader->scratch, loading->folder, url) : NULL;
    const char *note_path = path ? lt_arena_format(loader->scratch, "%s" MOVED_ENDING, path) : NULL;
    struct lt_error absence = {loader->scratch};
    struct lt_text moved;
    if (path && !loading->refreshes && read_file(loader, arena, path, content, &absence)) {
        if (read_file(loader, loader->scratch, note_path, &moved, &absence) && lt_is_url(moved.data))
            loader->found_at = lt_text_copy(loader->scratch, lt_text_trim(moved)).data;
        return true;
    }
    if (absence.kind && absence.kind != LT_NOT_FOUND && loading->files)
        return lt_fail(error, absence.kind, "%s", absence.reason);
    if (loading->is_offline)
        return lt_fail(error, LT_UNAVAILABLE, "no copy of it is kept, and nothing may be fetched");
    if (!download(loader, arena, url, content, error)) {
        if (path && !loading->refreshes)
            error->reason = lt_arena_format(error->arena, "%s; a copy can be put at %s", error->reason, path);
        return false;
    }
    if (path && (!lt_same(loader->found_at, url) || (loading->refreshes && access(note_path, F_OK) == 0)))
        note_fetched(loader, note_path, lt_text_of(loader->found_at));
    if (path)
        note_fetched(loader, path, *content);
    return true;
}

static bool obtain(struct loader *loader, struct lt_arena *arena, const char *location, struct lt_text *content,
                   struct lt_error *error)
{
    loader->found_at = location;
    if (lt_is_url(location))
        return fetch_once(loader, arena, location, content, error);
    if (loader->given_origin)
        return lt_fail(error, LT_INVALID_INPUT, "a WSDL from a URL cannot import %s, which is no http or https URL",
                       lt_quote(error->arena, lt_text_of(location)));
    return read_file(loader, arena, location, content, error);
}

static bool fetch(void *fetcher, struct lt_arena *arena, const char *location, struct lt_text *content,
                  struct lt_error *error)
{
    struct loader *loader = fetcher;
    struct lt_loaded_documents *documents = loader->loading->documents;
    if (!obtain(loader, arena, location, content, error))
        return false;
    if (documents)
        *LT_PUSH(documents->arena, documents->all, documents->count) = (struct lt_loaded_document){
            lt_arena_string(documents->arena, location), lt_arena_string(documents->arena, loader->found_at),
            lt_text_copy(documents->arena, *content)};
    return true;
}

static bool keep_all(const struct loader *loader, struct lt_error *error)
{
    const struct lt_contract_loading *loading = loader->loading;
    const char *home = loading->files ? loading->files->folder : ".";
    if (!lt_folder_create(lt_path_join(loader->scratch, home, loading->folder), loading->files ? 0777 : 0700, error))
        return false;
    for (size_t i = 0; i < loader->fetched_count; i++)
        if (!lt_file_replace(lt_path_join(loader->scratch, home, loader->fetched[i].path), loader->fetched[i].content,
                             error))
            return false;
    return true;
}

static const struct lt_contract *load(struct lt_arena *arena, struct loader *loader, const char *location,
                                      struct lt_error *error)
{
    struct lt_contract_source source = {.fetch = fetch, .fetcher = loader, .found_at = &loader->found_at};
    loader->given_origin = loader->living_origin = origin_of(loader->scratch, location);
    if (!fetch(loader, loader->scratch, location, &source.text, error)) {
        lt_error_locate(error, "cannot load the WSDL");
        return NULL;
    }
    source.location = lt_arena_string(arena, loader->found_at);
    loader->living_origin = origin_of(loader->scratch, source.location);
    const struct lt_contract *contract = lt_contract_read(arena, &source, error);
    struct lt_error trouble = {arena};
    if (contract && loader->fetched_count && !keep_all(loader, &trouble))
        loader->loading->warning = lt_arena_format(arena, "what was fetched is not kept: %s", trouble.reason);
    return contract;
}

const struct lt_contract *lt_contract_load(struct lt_arena *arena, struct lt_contract_loading *loading,
                                           const char *location, struct lt_error *error)
{
    struct lt_contract_loading own = *loading;
    struct loader loader = {&own, lt_arena_new()};
    const struct lt_contract *contract = load(arena, &loader, location, error);
    loading->warning = own.warning;
    lt_arena_free(loader.scratch);
    return contract;
}

const struct lt_contract *lt_contract_load_for_app(struct lt_reader *reader, const struct lt_node *node,
                                                   const struct lt_access *access)
{
    return lt_contract_load_noting(reader, node, access, NULL);
}

const struct lt_contract *lt_contract_load_noting(struct lt_reader *reader, const struct lt_node *node,
                                                  const struct lt_access *access, struct lt_loaded_documents *documents)
{
    const char *location = lt_read_string(reader, node, NULL);
    if (!location)
        return NULL;
    struct lt_contract_loading loading = {
        .access = access ? *access : (struct lt_access){0},
        .timeout = APP_TIMEOUT,
        .folder = LT_IMPORTS_FOLDER,
        .files = &reader->files,
        .is_offline = reader->files.stored || reader->files.home,
        .documents = documents,
    };
    struct loader loader = {&loading, lt_arena_new(), reader};
    struct lt_error error = {.arena = reader->arena};
    const struct lt_contract *contract = load(reader->arena, &loader, location, &error);
    lt_arena_free(loader.scratch);
    if (loading.warning)
        lt_warning(reader, node->place, "wsdl: %s", loading.warning);
    if (contract && contract->operation_count)
        return contract;
    lt_mistake(reader, node->place, "wsdl: %s", contract ? "it has no SOAP operation" : error.reason);
    return NULL;
}

const struct lt_contract *lt_contract_read_port(struct lt_reader *reader, const struct lt_node *node,
                                                const struct lt_contract *contract)
{
    const char *name = lt_read_string(reader, node, NULL);
    struct lt_error error = {.arena = reader->arena};
    if (!name || !contract)
        return contract;
    contract = lt_contract_at_port(reader->arena, contract, name, &error);
    if (!contract)
        lt_mistake(reader, node->place, "port: %s", error.reason);
    return contract;
}
