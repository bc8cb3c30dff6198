#include "cli/maintenance.h"

static enum lt_exit run(const struct lt_invocation *invocation)
{
    const char *url = lt_option(invocation, "store", NULL);
    if (!url)
        return lt_command_misuse(invocation, "say where to, with --store postgresql://...");
    struct lt_maintenance maintenance = lt_maintenance_of(invocation);
    const char *folder = lt_data_folder(invocation);
    bool is_done = lt_store_migrate(&maintenance, folder, url);
    return lt_maintenance_report(invocation, &maintenance, is_done, lt_store_path(invocation->arena, folder),
                                 "is moved to PostgreSQL");
}

const struct lt_command lt_migrate_command = {
    .name = "migrate",
    .usage = "APP --store URL [--data DIR]",
    .summary = "Moves an app's store from SQLite to PostgreSQL, whole or not at all.\nThe server must be stopped.",
    .least_words = 1,
    .most_words = 1,
    .options = (const struct lt_option[]){{"store", "URL", "postgresql://..., of a database that has no store yet"},
                                          LT_DATA_OPTION,
                                          {0}},
    .run = run,
};
