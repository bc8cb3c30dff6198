/* Reads a multipart/related package (RFC 2387) into its root and its attachments. One thread uses it at a time.
 * Once it has put anything on disk, every call blocks. */
#ifndef LT_MESSAGE_MIME_PACKAGE_H
#define LT_MESSAGE_MIME_PACKAGE_H

#include "base/limits.h"
#include "base/table.h"
#include "io/spool.h"
#include "message/mime/encoding.h"
#include "message/mime/parser.h"

struct lt_attachment {
    struct lt_entry entry;
    const char *id;   /* without its angle brackets; this and the next may be NULL */
    const char *type; /* its Content-Type */
    int64_t size;
    struct lt_buffer bytes;
    struct lt_blob_draft draft; /* has them instead, once it has a path */
    bool stays_on_disk;
    bool is_referred_to;
};

struct lt_package {
    struct lt_arena *arena; /* its own */
    struct lt_error error;  /* once it is set, nothing more is read */
    int64_t memory; /* that further attachments may fill, before they go to the spool; at first without a limit */
    struct lt_attachment *root;
    struct lt_attachment **attachments; /* the other parts, in order */
    size_t count;

    /* Its own. */
    const struct lt_limits *limits;
    const char *start;
    int64_t other_bytes; /* that have come, and are in no attachment */
    struct lt_table by_id;
    struct lt_mime_parser parser;
    struct lt_mime_decoder decoder;
    struct lt_attachment *current;
};

struct lt_package *lt_package_new(const char *content_type, const struct lt_limits *limits);
void lt_package_free(struct lt_package *package);

bool lt_package_feed(struct lt_package *package, struct lt_text bytes);

/* Whether it is whole, and has a root. */
bool lt_package_finish(struct lt_package *package);

/* The first brings an attachment into `bytes`. The second makes a blob of it, which the error's arena holds; or NULL.
 */
bool lt_attachment_load(struct lt_attachment *attachment, struct lt_error *error);
const struct lt_value *lt_attachment_keep(struct lt_attachment *attachment, struct lt_error *error);

/* The attachment that a `cid:` URL names (RFC 2392), or NULL. */
struct lt_attachment *lt_package_find(const struct lt_package *package, struct lt_text url);

bool lt_is_cid(struct lt_text url);

#endif
