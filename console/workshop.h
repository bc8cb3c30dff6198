/* What the container lends to the operations on an app's files. Its functions block, so they run on its pool. */
#ifndef LT_CONSOLE_WORKSHOP_H
#define LT_CONSOLE_WORKSHOP_H

#include "workflow/app.h"

struct lt_draft {
    const char *path; /* tasks/NAME.yaml or components/NAME.yaml */
    struct lt_text text;
    const char *revision; /* of the file that it was made from; NULL for a new one */
    bool is_stale;        /* a check found that this is not the present one */
};

/* Drafts laid over the app. All of it lives in the error's arena. */
struct lt_drafting {
    struct lt_error error;
    const struct lt_app *served;
    struct lt_draft *drafts;
    size_t count;
    const char *author; /* or NULL */

    struct lt_app *app; /* the caller's, also where it has mistakes or the function fails; or NULL */
    bool is_sound;
    struct lt_mistake *mistakes; /* whose files are relative to the app's folder */
    size_t mistake_count;
    const char *version; /* that a save has led to */
    const char *problem; /* why this node does not serve what was saved; or NULL */
};

struct lt_workshop {
    struct lt_pool *pool;
    atomic_int visitors; /* the operations under way */

    /* Fills in the one draft from its path. */
    bool (*read)(struct lt_workshop *workshop, struct lt_drafting *drafting);

    /* Mistakes are no failure. */
    bool (*check)(struct lt_workshop *workshop, struct lt_drafting *drafting);

    /* Checks, and if all is sound, saves the drafts and waits until they are served. A stale one is LT_CONFLICT. */
    bool (*save)(struct lt_workshop *workshop, struct lt_drafting *drafting);
};

const char *lt_revision_of(struct lt_arena *arena, struct lt_text file);

#endif
