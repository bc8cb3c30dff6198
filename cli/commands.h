/* The subcommands of `lather`, a file for each. */
#ifndef LT_CLI_COMMANDS_H
#define LT_CLI_COMMANDS_H

#include "cli/command.h"
#include "container/load.h"

/* In an app's folder. */
#define LT_DEFAULT_DATA_FOLDER ".lather"

extern const struct lt_command lt_call_command;
extern const struct lt_command lt_wsdl_command;
extern const struct lt_command lt_new_command;
extern const struct lt_command lt_jobs_command;
extern const struct lt_command lt_space_command;
extern const struct lt_command lt_sources_command;
extern const struct lt_command lt_sequences_command;
extern const struct lt_command lt_worker_command;
extern const struct lt_command lt_deploy_command;
extern const struct lt_command lt_nodes_command;
extern const struct lt_command lt_publish_command;
extern const struct lt_command lt_subscribe_command;
extern const struct lt_command lt_stream_command;
extern const struct lt_command lt_discover_command;
extern const struct lt_command lt_shell_command;

extern const struct lt_command lt_init_command;
extern const struct lt_command lt_check_command;
extern const struct lt_command lt_schema_command;
extern const struct lt_command lt_graph_command;
extern const struct lt_command lt_serve_command;
extern const struct lt_command lt_mock_command;
extern const struct lt_command lt_user_command;
extern const struct lt_command lt_keys_command;

extern const struct lt_command lt_backup_command;
extern const struct lt_command lt_restore_command;
extern const struct lt_command lt_migrate_command;
extern const struct lt_command lt_verify_command;

/* Loads an app, and prints its mistakes to stderr. */
struct lt_loading lt_load_and_report(struct lt_arena *arena, const char *folder);

/* The same for a command that keeps a log, which then has the app's `log_format`. */
struct lt_loading lt_load_to_run(struct lt_arena *arena, const char *folder);

#endif
