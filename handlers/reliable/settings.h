/* `reliable:` in lather.yaml. A sequence keeps the terms that it was made under. */
#ifndef LT_HANDLERS_RELIABLE_SETTINGS_H
#define LT_HANDLERS_RELIABLE_SETTINGS_H

#include "base/config/reader.h"
#include "message/reliable/terms.h"

enum {
    LT_RELIABLE_SERVICE_COUNT = 7
};

/* It holds no pointer, so it can be copied. */
struct lt_reliable_settings {
    struct lt_reliable_terms usual;
    struct lt_reliable_terms services[LT_RELIABLE_SERVICE_COUNT];
};

/* `node` may be NULL. `others` has the names of the app's own services, each after a space. */
struct lt_reliable_settings lt_reliable_settings_read(struct lt_reader *reader, const struct lt_node *node,
                                                      const char *others);

/* The terms of one of those. */
struct lt_reliable_terms lt_reliable_terms_read(struct lt_reader *reader, const struct lt_node *node,
                                                const struct lt_reliable_settings *settings, const char *service);

bool lt_reliable_settings_equal(const struct lt_reliable_settings *left, const struct lt_reliable_settings *right);

const struct lt_reliable_terms *lt_reliable_terms_of(const struct lt_reliable_settings *settings, const char *service);

#endif
