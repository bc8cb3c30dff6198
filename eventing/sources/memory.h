/* What is remembered of a device: a record, which the store keeps as the tuple `source/SOURCE/DEVICE` of a private
 * space. Its members are part of the store's format:
 *
 *   name, secret   the secret is the last part of its sink's URL
 *   terms          the digest of the plan that the next two belong to
 *   manager        of its subscription: protocol, soap, origin (the device's), address, url (at which we call that),
 *                  parameters, token (which its pushes carry), and context (of the next pull)
 *   polled         time, tag (the ETag), and seen (the digests of the last document's items)
 *   batch          only in the store: items that wait because publishers are held back
 *
 * It holds no login. */
#ifndef LT_EVENTING_SOURCES_MEMORY_H
#define LT_EVENTING_SOURCES_MEMORY_H

#include "eventing/sources/device.h"

/* Makes `kept` a copy of `value`, which may be part of what it holds, or NULL. */
void lt_keep(struct lt_kept *kept, const struct lt_value *value);

/* The list of all records, in the error's arena; or NULL. It blocks. */
const struct lt_value *lt_memories_load(struct lt_store *store, struct lt_error *error);

static inline const struct lt_value *lt_manager_of(const struct lt_device *device)
{
    return lt_record_get(device->memory.value, "manager");
}

/* Sets a member, to be saved. What was read from the record before is gone. */
void lt_memory_set(struct lt_device *device, const char *name, const struct lt_value *value);

/* Adds to `unit` that the store has the record, with `batch` unless that is NULL. */
void lt_memory_save(const struct lt_device *device, struct lt_unit *unit, const struct lt_value *batch);
void lt_memory_drop(const struct lt_device *device, struct lt_unit *unit);

#endif
