/* What `backup`, `restore`, `migrate` and `verify` share. */
#ifndef LT_CLI_MAINTENANCE_H
#define LT_CLI_MAINTENANCE_H

#include "cli/commands.h"
#include "store/sqlite/maintenance.h"

#define LT_DATA_OPTION                                                           \
    {                                                                            \
        "data", "DIR", "the store's folder; default APP/" LT_DEFAULT_DATA_FOLDER \
    }

struct lt_maintenance lt_maintenance_of(const struct lt_invocation *invocation);

/* The one that --data names, or else that of the app in the first word. */
const char *lt_data_folder(const struct lt_invocation *invocation);

/* The status for the invocation's error. A file that is no store is a finding, and a URL that is none wrong usage. */
enum lt_exit lt_maintenance_failure(const struct lt_invocation *invocation);

/* Prints "SUBJECT OUTCOME: what the store holds", or else the problems and the error. */
enum lt_exit lt_maintenance_report(const struct lt_invocation *invocation, const struct lt_maintenance *maintenance,
                                   bool is_done, const char *subject, const char *outcome);

#endif
