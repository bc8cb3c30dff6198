#include "cli/maintenance.h"

#include <stdio.h>

#include "base/file.h"
#include "cli/progress.h"
#include "workflow/jobs.h"

struct lt_maintenance lt_maintenance_of(const struct lt_invocation *invocation)
{
    return (struct lt_maintenance){LT_JOB_SPACES, lt_option(invocation, "force", NULL) != NULL, invocation->error,
                                   lt_progress_count, lt_progress_follow};
}

const char *lt_data_folder(const struct lt_invocation *invocation)
{
    return lt_option(invocation, "data", lt_path_join(invocation->arena, invocation->words[0], LT_DEFAULT_DATA_FOLDER));
}

enum lt_exit lt_maintenance_failure(const struct lt_invocation *invocation)
{
    bool is_url_unfit = lt_option(invocation, "store", NULL) && invocation->error->kind == LT_INVALID_INPUT;
    return is_url_unfit ? LT_EXIT_USAGE : LT_EXIT_FAILED;
}

enum lt_exit lt_maintenance_report(const struct lt_invocation *invocation, const struct lt_maintenance *maintenance,
                                   bool is_done, const char *subject, const char *outcome)
{
    lt_progress_end();
    for (size_t i = 0; maintenance->problems && i < maintenance->problems->list.count; i++)
        fprintf(stderr, "%s\n", maintenance->problems->list.items[i]->text.data);
    if (!is_done)
        return lt_command_fail(invocation, lt_maintenance_failure(invocation));
    printf("%s %s: %ld job%s (%ld unfinished), %ld tuple%s\n", subject, outcome, maintenance->jobs,
           maintenance->jobs == 1 ? "" : "s", maintenance->unfinished_jobs, maintenance->tuples,
           maintenance->tuples == 1 ? "" : "s");
    return LT_EXIT_DONE;
}
