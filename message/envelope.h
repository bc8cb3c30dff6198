/* SOAP envelopes: the form of one that arrives, by the rules of its version, and the writing of one that leaves. */
#ifndef LT_MESSAGE_ENVELOPE_H
#define LT_MESSAGE_ENVELOPE_H

#include "base/xml.h"
#include "message/soap.h"

/* In what we write, header blocks and bodies may use this prefix for the envelope's namespace. */
#define LT_SOAP "soap:"

struct lt_header_block {
    const xmlNode *element;
    bool must_understand;
    bool is_for_last; /* it is for the ultimate receiver, and so not for an intermediary */
    bool relays;      /* an intermediary that does not process it passes it on */
};

/* It points into the document that it was read from. */
struct lt_envelope {
    const struct lt_soap_version *version;
    struct lt_header_block *blocks; /* those aimed at this node */
    size_t block_count;
    const xmlNode *body;
    const xmlNode *payload; /* the body's first element, or NULL */
};

/* `roles` is a list of the roles that this node plays beside the standard ones, or NULL. `version` is set as soon as it
 * is known, so that a fault can be in the caller's. */
bool lt_envelope_read(struct lt_arena *arena, const xmlNode *root, const struct lt_value *roles,
                      struct lt_envelope *envelope, struct lt_error *error);

/* The first such header block, or NULL. */
const xmlNode *lt_envelope_block(const struct lt_envelope *envelope, const char *ns, const char *local);

/* `blocks` and `payload` are well-formed XML, and may be empty. */
void lt_envelope_write(struct lt_buffer *out, const struct lt_soap_version *version, struct lt_text blocks,
                       struct lt_text payload);

#endif
