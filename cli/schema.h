/* The JSON Schemas of an app's files. An app has its own copy, so editors find them on any machine, with no network. */
#ifndef LT_CLI_SCHEMA_H
#define LT_CLI_SCHEMA_H

#include "base/error.h"

/* In an app's folder. */
#define LT_SCHEMAS_FOLDER ".schemas"

/* The line by which a file names its schema to the YAML language server. `up` leads from its folder to the app's. */
#define LT_SCHEMA_LINE(up, kind) "# yaml-language-server: $schema=" up LT_SCHEMAS_FOLDER "/" kind ".json\n"

/* Those of schemas/, as embed.cmake writes them. The last has no name. */
extern const struct lt_schema_file {
    const char *name;
    const char *text;
} lt_schema_files[];

/* Replaces the app's copy, and gives it settings for VS Code unless it has some. */
bool lt_schemas_write(const char *app, struct lt_error *error);

#endif
