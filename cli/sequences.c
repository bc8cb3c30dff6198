/* lather sequences */
#include "cli/commands.h"
#include "cli/remote.h"
#include "cli/table.h"

static const struct lt_column columns[] = {
    {"SEQUENCE", "id"},
    {"WAY", "direction"},
    {"VERSION", "version"},
    {"STATE", "state"},
    {"PEER", "peer"},
    {"SERVICE", "service"},
    {"ACKNOWLEDGED", "acknowledged"},
    {"GAPS", "gaps"},
    {"WAITING", "waiting"},
    {"IDLE", "idleMs", lt_show_age},
    {0},
};

static enum lt_exit run(const struct lt_invocation *invocation)
{
    const struct lt_value *sequences =
        lt_remote_list(&(struct lt_remote){invocation, LT_MANAGEMENT_SERVICE}, "ListSequences", "sequence");
    if (!sequences)
        return lt_remote_fail(invocation);
    lt_print_table(invocation, columns, sequences);
    return LT_EXIT_DONE;
}

static const struct lt_option options[] = {LT_SERVICE_OPTIONS, {LT_JSON_OPTION}, {0}};

const struct lt_command lt_sequences_command = {
    .name = "sequences",
    .usage = "[--url URL] [--json]",
    .summary = "Lists a running server's reliable sequences, with their gaps.",
    .options = options,
    .run = run,
};
