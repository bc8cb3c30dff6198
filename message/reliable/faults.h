/* The faults of WS-ReliableMessaging (1.1 §4, 2005/02 §4), as a source and a destination both write them. */
#ifndef LT_MESSAGE_RELIABLE_FAULTS_H
#define LT_MESSAGE_RELIABLE_FAULTS_H

#include "base/buffer.h"
#include "message/reliable/version.h"

/* Adds an element of text, such as `wsrm:Identifier`, to a fault's detail. */
void lt_sequence_detail_add(struct lt_buffer *detail, const struct lt_reliable_version *version, const char *name,
                            const char *text);

/* The header block that has the code and the detail in SOAP 1.1, which has no subcodes, and keeps its own detail for
 * faults of the Body. */
void lt_sequence_fault_write(struct lt_buffer *blocks, const struct lt_reliable_version *version, const char *code,
                             struct lt_text detail);

#endif
