/* Trials for the management service. A trial is an exchange like any other, with the fields and the certificate of the
 * request that asks for it, so it is routed, logged in, judged and audited afresh. */
#ifndef LT_CONTAINER_TRIAL_TRIAL_H
#define LT_CONTAINER_TRIAL_TRIAL_H

#include "console/test_bed.h"
#include "container/server.h"

/* It lives in the server's arena. */
const struct lt_test_bed *lt_test_bed_new(struct lt_server *server);

/* notes.c. What has been seen of an exchange so far. It starts zeroed, but for its arena. */
struct lt_sightings {
    struct lt_arena *arena;
    struct lt_value *facts; /* a record */
    size_t blocks_size;
    size_t field_count;
};

/* Adds a note to the move for each thing that is new since the last call. */
void lt_note_changes(struct lt_sightings *seen, const struct lt_exchange *exchange, struct lt_recorded_move *move);

/* shown.c. Sets the trial's request and reply, and masks those and its notes as the message log would. It blocks. */
void lt_soap_trial_show(struct lt_soap_trial *trial, const struct lt_log_rules *rules, const struct lt_limits *limits,
                        struct lt_text reply);

#endif
