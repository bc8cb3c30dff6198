/* Puts a device's items (see batch.h) into the log. One that cannot be published does not keep the others out. */
#ifndef LT_EVENTING_SOURCES_INTAKE_H
#define LT_EVENTING_SOURCES_INTAKE_H

#include "eventing/sources/device.h"

/* It lives in its unit's arena. */
struct lt_source_intake {
    struct lt_device *device;
    const struct lt_event_append **appends;
    size_t count;
    int64_t rejects;
    const char *problem; /* of the first reject */
};

/* NULL, with an error of kind LT_UNAVAILABLE, while publishers are held back; the unit is then of no use. */
struct lt_source_intake *lt_source_intake_add(struct lt_device *device, struct lt_unit *unit,
                                              const struct lt_value *items, struct lt_error *error);

/* Counts the events, and reports the rejects, once the unit is committed. */
void lt_source_intake_report(const struct lt_source_intake *intake);

#endif
