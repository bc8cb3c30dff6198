/* What the container lends to the management service, so that an operator can try the server's SOAP services. */
#ifndef LT_CONSOLE_TEST_BED_H
#define LT_CONSOLE_TEST_BED_H

#include "contract/contract.h"
#include "message/exchange.h"
#include "workflow/app.h"

enum {
    LT_LARGEST_TRIAL = 1 << 20 /* of a request, and of a reply that is shown */
};

struct lt_soap_route {
    const char *name;
    const char *path;
    const char *description;            /* or NULL */
    const struct lt_policy *policy;     /* or NULL */
    const struct lt_contract *contract; /* of one of the app's; otherwise NULL */
    struct lt_text wsdl;                /* of one of the server's own */
};

/* What one handler, or the service, did. */
struct lt_recorded_move {
    const char *handler;
    enum lt_stage stage;
    enum lt_move move;
    bool has_suspended;
    int64_t nanoseconds;
    const char **notes;
    size_t note_count;
};

/* It lives in the arena of `outer`, which is suspended meanwhile, and so do its results. */
struct lt_soap_trial {
    struct lt_exchange *outer; /* whose login and address the trial has */
    const char *path;
    const char *action; /* or NULL */
    struct lt_text envelope;
    void (*done)(struct lt_soap_trial *trial); /* on the outer one's loop, later */
    void *owner;

    /* Secrets are masked in all of these. */
    int status;
    const char *fault;   /* its code, or NULL */
    const char *request; /* NULL where it is no XML */
    const char *reply;   /* NULL where it is empty or omitted */
    const char *omission;
    struct lt_recorded_move *moves;
    size_t move_count;
};

struct lt_test_bed {
    void *server;
    /* From any thread. */
    struct lt_soap_route *(*list)(void *server, const struct lt_app *app, struct lt_arena *arena, size_t *count);
    /* False, with the outer exchange's error set, where no SOAP service is at the path. */
    bool (*start)(void *server, struct lt_soap_trial *trial);
};

#endif
