#include "message/mime/package.h"

#include <strings.h>

#include "base/file.h"
#include "base/form.h"
#include "base/quantity.h"
#include "message/wire.h"

#define CID "cid:"

enum {
    LONGEST_BOUNDARY = 256, /* RFC 2046 says 70, which not all keep to */
    LONGEST_FIELD = 1024,
    LONGEST_SPELLING = 4, /* of a byte: quoted-printable takes three, and line breaks */
};

static const char *without_brackets(struct lt_arena *arena, const char *id)
{
    struct lt_text text = lt_text_trim(lt_text_of(id ? id : ""));
    if (lt_text_starts_with(text, "<") && lt_text_ends_with(text, ">"))
        text = (struct lt_text){text.data + 1, text.size - 2};
    return text.size ? lt_text_copy(arena, text).data : NULL;
}

static struct lt_attachment *with_id(const struct lt_package *package, struct lt_text id)
{
    for (struct lt_entry *entry = lt_table_find(&package->by_id, lt_hash(id)); entry; entry = lt_table_find_next(entry))
        if (lt_text_is(id, LT_CONTAINER(entry, struct lt_attachment, entry)->id))
            return LT_CONTAINER(entry, struct lt_attachment, entry);
    return NULL;
}

static const char *name_of(const struct lt_package *package, const struct lt_attachment *part)
{
    if (part == package->root)
        return "the root part";
    return part->id
               ? lt_arena_format(package->arena, "the attachment %s", lt_quote(package->arena, lt_text_of(part->id)))
               : "an attachment";
}

static bool add_part(struct lt_package *package, const char *id, const char *type)
{
    struct lt_arena *arena = package->arena;
    if ((id && strlen(id) > LONGEST_FIELD) || (type && strlen(type) > LONGEST_FIELD))
        return lt_fail(&package->error, LT_LIMIT_EXCEEDED,
                       "a part's Content-ID or Content-Type is longer than the limit of %d bytes", LONGEST_FIELD);
    if (id && with_id(package, lt_text_of(id)))
        return lt_fail(&package->error, LT_MALFORMED, "two parts have the Content-ID %s",
                       lt_quote(arena, lt_text_of(id)));
    bool is_root = !package->root && (!package->start || lt_same(package->start, id));
    if (!is_root && (int64_t)package->count == package->limits->attachments)
        return lt_fail(&package->error, LT_LIMIT_EXCEEDED, "the message has more than limits.attachments, %ld",
                       package->limits->attachments);
    struct lt_attachment *part = package->current = LT_NEW(arena, struct lt_attachment);
    part->id = lt_arena_string(arena, id);
    part->type = lt_arena_string(arena, type);
    if (id)
        lt_table_add(&package->by_id, &part->entry, lt_hash(lt_text_of(id)));
    *(is_root ? &package->root : LT_PUSH(arena, package->attachments, package->count)) = part;
    return true;
}

static bool begin_part(void *owner, struct lt_text head)
{
    struct lt_package *package = owner;
    struct lt_arena *scratch = lt_arena_new();
    const char *encoding = lt_mime_field(scratch, head, "Content-Transfer-Encoding");
    bool is_added = add_part(package, without_brackets(scratch, lt_mime_field(scratch, head, "Content-ID")),
                             lt_mime_field(scratch, head, "Content-Type"));
    if (is_added && !lt_mime_decoder_start(&package->decoder, encoding))
        is_added = lt_fail(&package->error, LT_MALFORMED,
                           "%s has the Content-Transfer-Encoding %s; use binary, base64 or quoted-printable",
                           name_of(package, package->current), lt_quote(scratch, lt_text_of(encoding)));
    lt_arena_free(scratch);
    return is_added;
}

static bool spill(struct lt_attachment *part, struct lt_error *error)
{
    bool is_written = part->draft.path || lt_blob_draft_write(&part->draft, lt_buffer_text(&part->bytes), error);
    lt_buffer_free(&part->bytes);
    return is_written;
}

static bool keep(struct lt_package *package, struct lt_text bytes)
{
    struct lt_attachment *part = package->current;
    bool is_root = part == package->root;
    int64_t limit = is_root ? package->limits->envelope : package->limits->attachment;
    part->size += (int64_t)bytes.size;
    if (part->size > limit)
        return lt_fail(&package->error, LT_LIMIT_EXCEEDED, "%s is larger than limits.%s, %s", name_of(package, part),
                       is_root ? "envelope" : "attachment", lt_size_text(package->arena, limit));
    if (!is_root && (part->draft.path || (int64_t)bytes.size > package->memory))
        return spill(part, &package->error) && lt_blob_draft_write(&part->draft, bytes, &package->error);
    package->memory -= is_root ? 0 : (int64_t)bytes.size;
    lt_buffer_add_text(&part->bytes, bytes);
    return true;
}

static bool refuse_encoding(struct lt_package *package)
{
    return lt_fail(&package->error, LT_MALFORMED, "%s is not in the Content-Transfer-Encoding that it names",
                   name_of(package, package->current));
}

static bool take_content(void *owner, struct lt_text bytes)
{
    struct lt_package *package = owner;
    bool is_binary = package->decoder.encoding == LT_MIME_BINARY;
    struct lt_buffer plain = {0};
    bool is_kept = is_binary || lt_mime_decode(&package->decoder, bytes, &plain) || refuse_encoding(package);
    struct lt_text content = is_binary ? bytes : lt_buffer_text(&plain);
    is_kept = is_kept && keep(package, content);
    /* White space that stands for nothing could go on for ever, so it counts with the envelope. */
    size_t most = content.size * LONGEST_SPELLING;
    if (package->current != package->root)
        package->other_bytes -= (int64_t)(bytes.size < most ? bytes.size : most);
    lt_buffer_free(&plain);
    return is_kept;
}

static bool end_part(void *owner)
{
    struct lt_package *package = owner;
    lt_blob_draft_rest(&package->current->draft);
    return !package->decoder.held_count || refuse_encoding(package);
}

struct lt_package *lt_package_new(const char *content_type, const struct lt_limits *limits)
{
    static const struct lt_mime_events events = {begin_part, take_content, end_part};
    struct lt_arena *arena = lt_arena_new();
    struct lt_package *package = LT_NEW(arena, struct lt_package);
    const char *boundary = lt_field_parameter(arena, content_type, "boundary");
    package->arena = package->error.arena = arena;
    package->limits = limits;
    package->memory = INT64_MAX;
    package->start = without_brackets(arena, lt_field_parameter(arena, content_type, "start"));
    package->parser =
        (struct lt_mime_parser){&events, package, lt_text_of(boundary ? boundary : ""), limits->head, &package->error};
    if (!package->parser.boundary.size || package->parser.boundary.size > LONGEST_BOUNDARY)
        lt_error_set(&package->error, LT_MALFORMED, "the Content-Type needs a boundary, of %d characters at most",
                     LONGEST_BOUNDARY);
    return package;
}

void lt_package_free(struct lt_package *package)
{
    if (package->root)
        lt_buffer_free(&package->root->bytes);
    for (size_t i = 0; i < package->count; i++) {
        lt_buffer_free(&package->attachments[i]->bytes);
        lt_blob_draft_discard(&package->attachments[i]->draft);
    }
    lt_table_free(&package->by_id);
    lt_mime_parser_free(&package->parser);
    lt_arena_free(package->arena);
}

bool lt_package_feed(struct lt_package *package, struct lt_text bytes)
{
    if (package->error.kind || !lt_mime_feed(&package->parser, bytes))
        return false;
    package->other_bytes += (int64_t)bytes.size;
    return package->other_bytes <= package->limits->envelope ||
           lt_fail(&package->error, LT_LIMIT_EXCEEDED,
                   "without its attachments, the message is larger than limits.envelope, %s",
                   lt_size_text(package->arena, package->limits->envelope));
}

bool lt_package_finish(struct lt_package *package)
{
    if (package->error.kind || !lt_mime_finish(&package->parser))
        return false;
    if (!package->root && package->start)
        return lt_fail(&package->error, LT_MALFORMED, "no part has the Content-ID that `start` names, %s",
                       lt_quote(package->arena, lt_text_of(package->start)));
    return package->root || lt_fail(&package->error, LT_MALFORMED, "the MIME package has no part");
}

bool lt_attachment_load(struct lt_attachment *attachment, struct lt_error *error)
{
    if (!attachment->draft.path)
        return true;
    struct lt_arena *scratch = lt_arena_new();
    struct lt_text content = {0};
    bool is_read =
        lt_file_read(scratch, attachment->draft.path, attachment->size, &content, &(struct lt_error){scratch}) ||
        lt_fail(error, LT_INTERNAL, "an attachment cannot be read back from disk");
    lt_buffer_add_text(&attachment->bytes, content);
    lt_arena_free(scratch);
    lt_blob_draft_discard(&attachment->draft);
    return is_read;
}

const struct lt_value *lt_attachment_keep(struct lt_attachment *attachment, struct lt_error *error)
{
    return spill(attachment, error) ? lt_blob_draft_keep(&attachment->draft, error) : NULL;
}

bool lt_is_cid(struct lt_text url)
{
    return url.size >= strlen(CID) && strncasecmp(url.data, CID, strlen(CID)) == 0;
}

/* Some stacks leave the URL as the id is, and some encode the id as well. */
struct lt_attachment *lt_package_find(const struct lt_package *package, struct lt_text url)
{
    if (!lt_is_cid(url))
        return NULL;
    struct lt_text id = lt_text_from(url, strlen(CID));
    struct lt_arena *scratch = lt_arena_new();
    struct lt_attachment *found = with_id(package, lt_percent_decode(scratch, id, false));
    lt_arena_free(scratch);
    found = found ? found : with_id(package, id);
    return found == package->root ? NULL : found;
}
