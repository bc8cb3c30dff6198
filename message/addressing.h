/* The versions of WS-Addressing, as data, and endpoint references. */
#ifndef LT_MESSAGE_ADDRESSING_H
#define LT_MESSAGE_ADDRESSING_H

#include "base/xml.h"
#include "base/xml_writer.h"
#include "message/soap.h"

struct lt_addressing_version {
    const char *ns;
    const char *anonymous;
    const char *none; /* or NULL */
    const char *fault_action;
    const char *soap_fault_action; /* for the faults that SOAP or the service defines */
    const char *invalid_header;    /* the subcodes of its faults */
    const char *missing_header;
    bool has_problem_details; /* and the subcodes below `invalid_header` */
    bool marks_parameters;
    bool needs_destination; /* To and ReplyTo have no defaults */
};

/* NULL for another namespace. */
const struct lt_addressing_version *lt_addressing_version_of(const char *ns);

/* Starts a header block, whose name has the prefix `wsa`. */
void lt_addressing_start(struct lt_xml_writer *writer, const struct lt_addressing_version *version, const char *name);

/* Adds such a block that holds only `text`, unless that is NULL. */
void lt_addressing_add(struct lt_xml_writer *writer, const struct lt_addressing_version *version, const char *name,
                       const char *text);

struct lt_reference {
    const char *address;       /* NULL where the message gives no such endpoint */
    struct lt_text parameters; /* as the header blocks of a message to it */
};

/* Reads an endpoint reference of `version`, for messages that have the headers of `used`, into `arena`. False where a
 * parameter is not fit to be a header; it is left out. The parameters may be marked in the tree. */
bool lt_reference_read(struct lt_arena *arena, const xmlNode *element, const struct lt_addressing_version *version,
                       const struct lt_addressing_version *used, struct lt_reference *reference);

#endif
