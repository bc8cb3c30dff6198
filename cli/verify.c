#include <sys/stat.h>

#include "cli/maintenance.h"
#include "cli/progress.h"
#include "cli/security.h"
#include "store/folder.h"

static const struct lt_value *describe(struct lt_arena *arena, const struct lt_maintenance *maintenance, bool is_sound)
{
    if (!is_sound && !maintenance->problems->list.count)
        lt_list_add(arena, maintenance->problems, lt_value_string(arena, maintenance->error->reason));
    struct lt_value *report = lt_record_new(arena);
    lt_record_add(arena, report, "problems", maintenance->problems);
    if (is_sound) {
        lt_record_add(arena, report, "jobs", lt_value_long(arena, maintenance->jobs));
        lt_record_add(arena, report, "unfinished", lt_value_long(arena, maintenance->unfinished_jobs));
        lt_record_add(arena, report, "tuples", lt_value_long(arena, maintenance->tuples));
    }
    return report;
}

static enum lt_exit run(const struct lt_invocation *invocation)
{
    const char *path = invocation->words[0];
    if (lt_is_message_file(path))
        return lt_verify_message(invocation);
    struct stat status;
    const char *url = lt_option(invocation, "store", NULL);
    if (url) {
        path = "the store";
    } else if (lt_option(invocation, "data", NULL) || (stat(path, &status) == 0 && S_ISDIR(status.st_mode))) {
        if (!lt_folder_is_unshared(lt_data_folder(invocation), invocation->error))
            return lt_command_fail(invocation, LT_EXIT_FAILED);
        path = lt_store_path(invocation->arena, lt_data_folder(invocation));
    }
    struct lt_maintenance maintenance = lt_maintenance_of(invocation);
    bool is_sound = url ? lt_store_verify_shared(&maintenance, url) : lt_store_verify(&maintenance, path);
    lt_progress_end();
    if (!lt_option(invocation, "json", NULL))
        return lt_maintenance_report(invocation, &maintenance, is_sound, path, "is sound");
    lt_print_json(describe(invocation->arena, &maintenance, is_sound));
    return is_sound ? LT_EXIT_DONE : lt_maintenance_failure(invocation);
}

static const struct lt_option options[] = {
    LT_DATA_OPTION,
    {"store", "URL", "check the store in PostgreSQL"},
    {"json", NULL, "print the findings to stdout, as JSON"},
    {"app", "APP", "hold a request against this app's policy and keys"},
    {"service", "NAME", "with --app, the service whose policy applies; default tasks"},
    {"trust", "FILE", "require a signature, by a certificate that these vouch for"},
    {"key", "FILE", "decrypt with this key, whose password is $" LT_KEY_PASSWORD_VARIABLE},
    {"algorithms", "LIST", "accept these, such as sha1,aes128-cbc"},
    {"at", "DATETIME", "judge a message's times and certificates as of then; default now"},
    {0},
};

const struct lt_command lt_verify_command = {
    .name = "verify",
    .usage = "APP|FILE [--data DIR | --store URL] [--json] | MESSAGE.xml [--app APP | --trust FILE --key FILE] [--at "
             "DATETIME]",
    .summary = "Says what is wrong with an app's store, a backup, or the WS-Security of a SOAP message.\n"
               "The server may be running.",
    .least_words = 1,
    .most_words = 1,
    .options = options,
    .run = run,
};
