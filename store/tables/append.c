/* How events enter the log: at once, or staged until those that they follow have come or their window has passed. */
#include "store/tables/operations.h"

enum {
    ROW_OVERHEAD = 64,
    MOST_RELEASED = 1024,
    MOST_ANCESTORS = 1024, /* that are looked through */
};

#define LAST_TIME "SELECT time FROM events ORDER BY number DESC LIMIT 1"
#define NEXT_TIME "max(?2, ifnull((" LAST_TIME "), 0))"

/* Events that have entered the log, and whose followers have yet to be looked at. */
struct arrivals {
    const char **ids;
    size_t count;
};

static void note_arrival(struct lt_database *database, struct arrivals *arrivals, const char *id)
{
    if (id)
        *LT_PUSH(database->arena, arrivals->ids, arrivals->count) = id;
}

static void unstage(struct lt_database *database, int64_t number, int64_t now, struct arrivals *arrivals)
{
    database->log_end.channel = NULL;
    LT_EXECUTE(database,
               "INSERT INTO events SELECT ?1, " NEXT_TIME ", channel, topic, priority, size, publisher, id, records,"
               " content, NULL FROM staged WHERE number = ?3",
               INTEGER(lt_tables_log_head(database) + 1), INTEGER(now), INTEGER(number));
    LT_EXECUTE(database, "DELETE FROM needs WHERE staged = ?", INTEGER(number));
    struct lt_rows *row = LT_QUERY(database, "SELECT id FROM staged WHERE number = ?", INTEGER(number));
    if (lt_database_next(database, row))
        note_arrival(database, arrivals, lt_column_string(database, row, 0));
    LT_EXECUTE(database, "DELETE FROM staged WHERE number = ?", INTEGER(number));
}

static void release_followers(struct lt_database *database, struct arrivals *arrivals, int64_t now)
{
    for (size_t i = 0; i < arrivals->count; i++) {
        const char *id = arrivals->ids[i];
        for (int64_t follower; (follower = LT_SELDOM(database, "SELECT staged FROM needs WHERE id = ?", TEXT(id)));) {
            LT_EXECUTE(database, "DELETE FROM needs WHERE id = ? AND staged = ?", TEXT(id), INTEGER(follower));
            if (!LT_NUMBER(database, "SELECT 1 FROM needs WHERE staged = ?", INTEGER(follower)))
                unstage(database, follower, now, arrivals);
        }
    }
}

static bool find_repeat(struct lt_database *database, struct lt_event_append *append)
{
    const struct lt_stored_event *event = &append->event;
    if (!event->id)
        return false;
    append->offset = LT_SELDOM(database, "SELECT number FROM events WHERE id = ? AND publisher IS ?", TEXT(event->id),
                               TEXT(event->publisher));
    return append->offset || LT_SELDOM(database, "SELECT 1 FROM staged WHERE id = ? AND publisher IS ?",
                                       TEXT(event->id), TEXT(event->publisher));
}

static bool stage_if_early(struct lt_database *database, const struct lt_event_append *append, int64_t size)
{
    const struct lt_stored_event *event = &append->event;
    if (!append->is_timed && !append->follow_count)
        return false;
    int64_t number =
        1 + lt_database_number(database, lt_database_query(database, "SELECT max(number) FROM staged", NULL));
    int64_t needs = 0;
    for (size_t i = 0; i < append->follow_count; i++)
        if (!LT_NUMBER(database, "SELECT 1 FROM events WHERE id = ?", TEXT(append->follows[i])))
            needs += LT_CHANGE(database, "INSERT INTO needs VALUES (?, ?) ON CONFLICT DO NOTHING",
                               TEXT(append->follows[i]), INTEGER(number));
    if (!append->is_timed && !needs)
        return false;
    LT_EXECUTE(database, "INSERT INTO staged VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", INTEGER(number),
               INTEGER(append->due_at), append->is_timed ? INTEGER(append->occurred_at) : NO_INTEGER,
               TEXT(event->channel), TEXT(event->topic), INTEGER(event->priority), INTEGER(size),
               TEXT(event->publisher), TEXT(event->id), INTEGER(event->records), BLOB(event->content));
    return true;
}

static struct lt_log_end find_log_end(struct lt_database *database, const char *channel)
{
    const struct lt_log_end *known = &database->log_end;
    if (lt_same(known->channel, channel))
        return *known;
    return (struct lt_log_end){
        .channel = channel,
        .channel_bytes = LT_NUMBER(database, "SELECT bytes FROM channels WHERE name = ?", TEXT(channel)),
        .head = lt_tables_log_head(database),
        .time = lt_database_number(database, lt_database_query(database, LAST_TIME, NULL)),
    };
}

static void charge(struct lt_database *database, struct lt_log_end *end, int64_t size)
{
    int64_t bytes = end->channel_bytes += size;
    database->log_end = *end;
    if (!LT_CHANGE_ONE(database, "UPDATE channels SET bytes = ? WHERE name = ?", INTEGER(bytes), TEXT(end->channel)))
        LT_EXECUTE(database, "INSERT INTO channels VALUES (?, ?, 0)", TEXT(end->channel), INTEGER(bytes));
}

static void insert_event(struct lt_database *database, struct lt_log_end *end, const struct lt_stored_event *event,
                         int64_t size)
{
    end->head += lt_stored_event_count(event);
    end->time = event->time > end->time ? event->time : end->time;
    LT_EXECUTE(database, "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", INTEGER(end->head),
               INTEGER(end->time), TEXT(event->channel), TEXT(event->topic), INTEGER(event->priority), INTEGER(size),
               TEXT(event->publisher), TEXT(event->id), INTEGER(event->records), BLOB(event->content),
               BLOB(event->data));
    database->log_end = *end;
}

static void append_event(struct lt_database *database, struct lt_event_append *append)
{
    const struct lt_stored_event *event = &append->event;
    struct lt_log_end end = find_log_end(database, event->channel);
    append->offset = append->channel_bytes = 0;
    append->head = end.head;
    append->is_repeat = find_repeat(database, append);
    if (append->is_repeat)
        return;
    int64_t size = (int64_t)(event->content.size + event->data.size + strlen(event->topic)) + ROW_OVERHEAD;
    charge(database, &end, size);
    append->channel_bytes = end.channel_bytes;
    if (stage_if_early(database, append, size))
        return;
    insert_event(database, &end, event, size);
    append->offset = append->head = end.head;
    append->event.time = end.time;
    if (!event->id)
        return;
    struct arrivals arrivals = {0};
    note_arrival(database, &arrivals, event->id);
    release_followers(database, &arrivals, event->time);
    append->head = find_log_end(database, event->channel).head;
}

static void note_unmet(struct lt_database *database, int64_t number, struct lt_event_release *release)
{
    struct lt_rows *row = LT_QUERY(
        database,
        "SELECT topic, needs.id FROM needs JOIN staged AS event ON number = needs.staged WHERE number = ? LIMIT 1",
        INTEGER(number));
    bool is_found = lt_database_next(database, row);
    release->unmet_topic = is_found ? lt_arena_string(database->arena, lt_column_text(row, 0)) : "";
    release->unmet_id = is_found ? lt_arena_string(database->arena, lt_column_text(row, 1)) : "";
    if (is_found)
        lt_database_next(database, row);
}

/* The staged event that must enter the log first, for the one of `number` to follow. */
static int64_t find_first(struct lt_database *database, int64_t number, struct lt_event_release *release)
{
    int64_t earliest = LT_NUMBER(database,
                                 "SELECT number FROM staged WHERE occurred_at IS NOT NULL AND channel ="
                                 " (SELECT channel FROM staged WHERE number = ? AND occurred_at IS NOT NULL)"
                                 " ORDER BY occurred_at, number LIMIT 1",
                                 INTEGER(number));
    if (earliest)
        return earliest;
    /* Events may follow each other in a circle, which soon leads back to a landmark that moves at each power of two. */
    for (int64_t step = 1, landmark = 0; step <= MOST_ANCESTORS && number != landmark; step++) {
        landmark = step & (step - 1) ? landmark : number;
        int64_t ancestor = LT_NUMBER(database,
                                     "SELECT number FROM needs JOIN staged AS event USING (id)"
                                     " WHERE needs.staged = ? AND occurred_at IS NULL",
                                     INTEGER(number));
        if (!ancestor)
            break;
        number = ancestor;
    }
    if (!release->unmet++)
        note_unmet(database, number, release);
    return number;
}

static void release_due(struct lt_database *database, struct lt_event_release *release)
{
    release->unmet = 0;
    for (int i = 0; i < MOST_RELEASED; i++) {
        int64_t due = LT_NUMBER(database, "SELECT number FROM staged WHERE due_at <= ? ORDER BY due_at LIMIT 1",
                                INTEGER(release->now));
        if (!due)
            break;
        struct arrivals arrivals = {0};
        unstage(database, find_first(database, due, release), release->now, &arrivals);
        release_followers(database, &arrivals, release->now);
    }
    release->next_due =
        lt_database_number(database, lt_database_query(database, "SELECT min(due_at) FROM staged", NULL));
}

bool lt_tables_append_operation(struct lt_database *database, struct lt_operation *operation)
{
    if (operation->kind == LT_EVENT_APPEND)
        append_event(database, (struct lt_event_append *)operation);
    else
        release_due(database, (struct lt_event_release *)operation);
    return true;
}
