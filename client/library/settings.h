/* The YAML file in which a program gives liblather the settings of a peer. */
#ifndef LT_CLIENT_LIBRARY_SETTINGS_H
#define LT_CLIENT_LIBRARY_SETTINGS_H

#include "base/config/reader.h"

/* Sets up the reader, whose paths are relative to the file, and reads that. `path` and the result may be NULL. */
const struct lt_node *lt_library_settings_read(struct lt_reader *reader, struct lt_arena *arena, const char *path,
                                               const char *keys);

/* Makes the first mistake the error, and forgets them all. */
bool lt_reader_has_no_mistake(struct lt_reader *reader, struct lt_error *error);

#endif
