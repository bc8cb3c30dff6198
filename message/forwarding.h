/* What an intermediary does to an envelope that it passes on (SOAP 1.2 Part 1 §2.7). Each changes the document. */
#ifndef LT_MESSAGE_FORWARDING_H
#define LT_MESSAGE_FORWARDING_H

#include "message/envelope.h"

/* Takes out of the document those of the envelope's blocks for which `ends` holds, and says whether there were any. The
 * envelope has no blocks afterwards. */
bool lt_envelope_sift(struct lt_envelope *envelope, bool (*ends)(const struct lt_header_block *block, void *context),
                      void *context);

/* Adds what the Header holds to `blocks`, as an envelope of `version` has it. */
void lt_envelope_write_blocks(const struct lt_envelope *envelope, const struct lt_soap_version *version,
                              struct lt_buffer *blocks);

/* Adds what the Body holds to `payload`. */
void lt_envelope_write_payload(const struct lt_envelope *envelope, struct lt_buffer *payload);

#endif
