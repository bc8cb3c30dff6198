/* What an intermediary does to an envelope that it passes on (SOAP 1.2 Part 1 §2.7). Each changes the document. */
#ifndef LT_MESSAGE_FORWARDING_H
#define LT_MESSAGE_FORWARDING_H

#include "message/envelope.h"

/* Takes out of the document those of the envelope's blocks for which `ends` holds, and says whether there were any. The
 * envelope has no blocks afterwards. */
bool lt_envelope_sift(struct lt_envelope *envelope, bool (*ends)(const struct lt_header_block *block, void *context),
                      void *context);

/* These two write elements so that each stands alone, with the namespaces from above that it uses. That can make far
 * more of a message than came, which fails as LT_LIMIT_EXCEEDED. */

/* Adds what the Header holds to `blocks`, as an envelope of `version` has it. */
bool lt_forward_blocks(const struct lt_envelope *envelope, const struct lt_soap_version *version,
                       const struct lt_limits *limits, struct lt_buffer *blocks, struct lt_error *error);

/* Adds what the Body, or a fault's detail, holds to `out`. */
bool lt_forward_children(const struct lt_envelope *envelope, const xmlNode *parent, const struct lt_limits *limits,
                         struct lt_buffer *out, struct lt_error *error);

#endif
