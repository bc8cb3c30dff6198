/* The line of searches that wait. Any thread may use it.
 *
 * A tuple that becomes ready wakes every reader that it matches, and is promised to the first taker. Later takers pass
 * over a promised tuple, which is what keeps the order. A promise is only a hint: its taker must still ask the store,
 * and hands it on if it leaves without that tuple. */
#ifndef LT_SPACE_LINE_H
#define LT_SPACE_LINE_H

#include "base/link.h"
#include "space/matching.h"

struct lt_line;

/* Lives inside its waiter, which sets the first five members. */
struct lt_spot {
    const struct lt_search *search;
    struct lt_keys keys;
    size_t wanted;                           /* tuples to take; 0 for a reader */
    uint64_t ticket;                         /* from lt_line_ticket() */
    void (*woken)(struct lt_letter *letter); /* on the search's loop; it calls lt_line_hear() */

    /* The line's own, which the waiter may read once it has left. */
    struct lt_letter letter;
    bool is_posted;
    struct lt_candidate
        *sighted; /* by a reader, which has seen it even if a taker is quicker; the waiter releases it */

    struct lt_crowd *crowd; /* NULL while out of line */
    struct lt_crowd *fellows;
    struct lt_link link;
    struct lt_link promises;
    size_t promise_count;
    bool has_news;
    bool is_served; /* its attempt has found a tuple, though the commit may yet fail */
};

struct lt_line *lt_line_new(const struct lt_environment *environment);
void lt_line_free(struct lt_line *line);

int64_t lt_line_length(const struct lt_line *line);

/* A number above all that were drawn before. */
uint64_t lt_line_ticket(struct lt_line *line);

/* Fails past a limit of waiting callers. */
bool lt_line_join(struct lt_line *line, struct lt_spot *spot, struct lt_error *error);

/* `taken` is what the waiter leaves with. Leaving twice, or without having joined, does no harm. */
void lt_line_leave(struct lt_line *line, struct lt_spot *spot, struct lt_tuples taken);

/* Announces a tuple that a commit has made ready. `ticket` was drawn before that commit. */
void lt_line_offer(struct lt_line *line, const struct lt_stored_tuple *tuple, uint64_t ticket);

void lt_line_hear(struct lt_line *line, struct lt_spot *spot);

/* Whether there is a reason for another attempt, which the waiter must then make. */
bool lt_line_take_news(struct lt_line *line, struct lt_spot *spot);

/* Whether a taker, in line or not, may have a tuple that it matches: not if one that came earlier wants it. */
bool lt_line_allows(struct lt_line *line, struct lt_spot *spot, struct lt_candidate *candidate);

/* Notes that an attempt found nothing. Returns whether the waiter has sighted a tuple all the same. */
bool lt_line_miss(struct lt_line *line, struct lt_spot *spot);

/* Has those who stand under that key try again, for a tuple of which nothing else is known; with NULL, everyone. */
void lt_line_rouse(struct lt_line *line, const int64_t *key);

#endif
