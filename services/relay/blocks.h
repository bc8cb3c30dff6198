/* What a relay asks about header blocks, in either direction. */
#ifndef LT_SERVICES_RELAY_BLOCKS_H
#define LT_SERVICES_RELAY_BLOCKS_H

#include "contract/messages.h"
#include "message/addressing.h"
#include "message/envelope.h"

static inline bool lt_is_of_addressing(const struct lt_header_block *block)
{
    return lt_addressing_version_of(lt_xml_ns(block->element)) != NULL;
}

static inline bool lt_is_of_security(const struct lt_header_block *block)
{
    return lt_xml_is(block->element, LT_NS_SECURITY, "Security");
}

/* Of a block that lather has not processed (SOAP 1.2 Part 1 §2.7.2, SOAP 1.1 §4.2.2). One that the contract declares is
 * the two ends' own, whatever role it names. */
static inline bool lt_goes_on(const struct lt_header_block *block, const struct lt_bound_message *message)
{
    return block->is_for_last || block->relays ||
           (message && lt_message_declares(message, lt_xml_name(block->element)));
}

#endif
