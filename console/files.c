#include "console/files.h"

#include "console/embedded.h"

static const struct {
    const char *ending, *type;
} types[] = {
    {".html", "text/html; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

static const struct lt_wire_field safeguards[] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
     "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"Cache-Control", "no-cache"},
};

static const char *type_of(const char *path)
{
    for (size_t i = 0; i < LT_COUNT(types); i++)
        if (lt_text_ends_with(lt_text_of(path), types[i].ending))
            return types[i].type;
    return "text/plain; charset=utf-8";
}

static enum lt_move send_file(const struct lt_web_file *file, struct lt_exchange *exchange)
{
    struct lt_wire *wire = &exchange->out.wire;
    for (size_t i = 0; i < LT_COUNT(safeguards); i++)
        lt_wire_add(exchange->arena, wire, safeguards[i].name, safeguards[i].value);
    lt_wire_add(exchange->arena, wire, "ETag", file->tag);
    if (lt_field_has_token(lt_wire_get(&exchange->in.wire, "If-None-Match"), file->tag)) {
        wire->status = 304;
        return LT_NEXT;
    }
    lt_buffer_add(&wire->body, file->data, file->size);
    exchange->out.content_type = type_of(file->path);
    return LT_NEXT;
}

enum lt_move lt_serve_console(void *self, struct lt_exchange *exchange)
{
    (void)self;
    const char *path = exchange->in.wire.path + strlen(LT_CONSOLE_PATH);
    if (!*path++) {
        /* Relative, as a proxy may have put the server below a prefix. */
        exchange->out.wire.status = 308;
        lt_wire_add(exchange->arena, &exchange->out.wire, "Location", "console/");
        return LT_NEXT;
    }
    for (const struct lt_web_file *file = lt_web_files; file->path; file++)
        if (lt_same(file->path, *path ? path : "index.html"))
            return send_file(file, exchange);
    return lt_fault(exchange, LT_NOT_FOUND, "the console has no file %s", lt_quote(exchange->arena, lt_text_of(path)));
}
