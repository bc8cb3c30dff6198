/* The setting `message_log`. It counts its holders, since entries wait to be masked while the app is reloaded. */
#ifndef LT_HANDLERS_LOG_RULES_H
#define LT_HANDLERS_LOG_RULES_H

#include <stdatomic.h>

#include "base/config/reader.h"

enum {
    LT_LARGEST_LOGGED = 1 << 20 /* of a body that is read to be masked */
};

struct lt_log_rules {
    struct lt_arena *arena;
    atomic_int holders;
    int64_t size; /* that is shown of a body */
    bool shows_decrypted;
    const char **names;
    size_t name_count;
    const char **last_steps; /* the local names of the elements that XPaths end in */
    size_t last_step_count;
    struct lt_text *programs; /* of XPaths */
    size_t program_count;
};

/* With one holder, and the names that are always masked. */
struct lt_log_rules *lt_log_rules_new(void);

/* With one holder; NULL where `node` is NULL or false. */
struct lt_log_rules *lt_log_rules_read(struct lt_reader *reader, const struct lt_node *node);

/* Before another thread sees the rules. */
void lt_log_rules_add_name(struct lt_log_rules *rules, const char *name);

/* Each takes NULL. */
struct lt_log_rules *lt_log_rules_hold(struct lt_log_rules *rules);
void lt_log_rules_let_go(void *rules);

/* Whether an element, attribute, member or field of that name is masked. Takes NULL. */
bool lt_log_rules_name(const struct lt_log_rules *rules, const char *name);

/* The same for JSON and forms, where no XPath can run: there the name that one ends in is masked too. */
bool lt_log_rules_member(const struct lt_log_rules *rules, const char *name);

#endif
