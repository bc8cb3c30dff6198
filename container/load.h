/* Loads an app from its folder, or from the files of a version that the store kept. It blocks, and starts nothing. */
#ifndef LT_CONTAINER_LOAD_H
#define LT_CONTAINER_LOAD_H

#include "base/log_format.h"
#include "bridges/plan.h"
#include "container/discovery/plan.h"
#include "container/settings.h"
#include "eventing/sources/plan.h"
#include "handlers/log/rules.h"
#include "io/tls.h"
#include "workflow/app.h"

struct lt_contract;
struct lt_loaded_documents;

struct lt_loading {
    struct lt_arena *arena; /* for the results but `app` */
    const char *folder;
    struct lt_text stored;          /* a version's packed files; empty to read the folder */
    const struct lt_limits *limits; /* of a running server, which outlive the app; NULL for the app's own */
    const char *home;               /* where `folder` has a deployed version: the app's folder on this machine */
    const char *label;              /* of such a version: only the components with this label are read */
    bool is_for_jobs;               /* of such a version: only what a stored one has is read */
    const struct lt_value *drafts;  /* a record of paths and bytes that are laid over the folder; or NULL */
    bool keeps_unsound;

    struct lt_app *app;     /* the caller's; NULL when a mistake is more than a warning */
    struct lt_app *unsound; /* then, with `keeps_unsound`, what could be read: the caller's, and not to be run */
    struct lt_files files;  /* in the app's arena */
    struct lt_settings settings;
    struct lt_device_plans devices;          /* in the app's arena; none of a version that the store kept */
    struct lt_broker_plans brokers;          /* likewise */
    struct lt_discovery_plan discovery;      /* likewise */
    struct lt_tls_context *tls;              /* NULL for plain HTTP, and of such a version */
    struct lt_tls_client delivery_tls;       /* in the app's arena; empty of such a version */
    const struct lt_policy *delivery_policy; /* likewise, or NULL */
    struct lt_log_rules *log_rules;          /* NULL where there is no message log, and of such a version */
    enum lt_log_format log_format;
    struct lt_mistake *mistakes; /* by file, line and column */
    size_t mistake_count;
};

void lt_app_load(struct lt_loading *loading);

/* Gives the arena an app that will never run. */
void lt_app_free_with(struct lt_arena *arena, struct lt_app *app);

/* Whether it has an app; otherwise the error has the first mistake. */
bool lt_loading_check(const struct lt_loading *loading, struct lt_error *error);

/* In place of that, an app that only mocks the contract, which must outlive it. `replies` is the path of a file of
 * rules, or NULL (mock.c). */
void lt_mock_load(struct lt_loading *loading, const struct lt_contract *contract,
                  const struct lt_loaded_documents *documents, const char *replies);

/* Adds the reader's mistakes to the results. */
void lt_loading_keep_mistakes(struct lt_loading *loading, struct lt_reader *reader);

/* Reads services/, after the tasks and the policies (services.c). */
void lt_services_read(struct lt_reader *reader, const struct lt_node *manifest, struct lt_app *app,
                      const struct lt_settings *settings);

bool lt_is_absolute_uri(const char *text);

/* `FILE:LINE:COL: message` */
const char *lt_mistake_text(struct lt_arena *arena, const struct lt_mistake *mistake);

/* Reads `users`, `allow` and `audit`, after the tasks and the policies. NULL where nothing is restricted (access.c). */
const struct lt_regime *lt_regime_read(struct lt_reader *reader, const struct lt_node *manifest, struct lt_app *app,
                                       const struct lt_policy *of_deliveries);

/* Reports each other signing key of the app that is that of `callbacks.security`, which may be NULL (delivery_key.c).
 */
void lt_delivery_key_check(struct lt_reader *reader, const struct lt_node *manifest, const struct lt_policy *policy);

/* Reads `message_log`, after the tasks, and adds their sensitive fields (message_log.c). The caller lets go of it. */
struct lt_log_rules *lt_message_log_read(struct lt_reader *reader, const struct lt_node *node,
                                         const struct lt_app *app);
void lt_log_rules_add_sensitive(struct lt_log_rules *rules, const struct lt_app *app);

#endif
