/* Brings a part of a deployed version into a folder, and loads the app from there. It blocks. */
#ifndef LT_CONTAINER_DEPLOYMENT_UNPACK_H
#define LT_CONTAINER_DEPLOYMENT_UNPACK_H

#include "container/load.h"

/* In a data folder. */
#define LT_VERSIONS_FOLDER "versions"

struct lt_repository {
    /* Gets the inventory of `version`, or with NULL for that the piece `digest`, into the error's arena. Failure is
     * LT_UNAVAILABLE where it may pass. */
    bool (*fetch)(void *self, const char *version, const char *digest, struct lt_text *content, struct lt_error *error);
    void *self;
    const char *cache; /* the folder of the parts' folders, which several processes may share */
    const char *home;  /* the app's folder on this machine */
};

/* Sets the loading's `folder` and `home`, and loads it: the nodes' part, or that of its `label`. Every file is checked
 * against its hashes each time. A label that the version does not use is LT_NOT_FOUND. */
bool lt_version_load(const struct lt_repository *repository, const char *version, struct lt_loading *loading,
                     struct lt_error *error);

/* The same for a label's part, of which only the app is wanted. NULL on failure. */
struct lt_app *lt_version_load_label(const struct lt_repository *repository, const char *version, const char *label,
                                     const struct lt_limits *limits, struct lt_error *error);

#endif
