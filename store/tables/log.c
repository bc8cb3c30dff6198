/* Reading the log of events, and trimming it. */
#include <sys/param.h>

#include "store/tables/browse.h"

enum {
    MOST_LOOKED_AT = 4096,
    MOST_OVERDUE = 2048,
};

enum column {
    NUMBER,
    TIME,
    TOPIC,
    PRIORITY,
    SIZE,
    PUBLISHER,
    ID,
    RECORDS,
    CONTENT,
    DATA,
};

#define COLUMNS "number, time, topic, priority, size, publisher, id, records"
#define EVENTS "SELECT " COLUMNS " FROM events"

int64_t lt_tables_log_head(struct lt_database *database)
{
    static const char sql[] = "SELECT max(ifnull((SELECT max(number) FROM events), 0),"
                              " ifnull((SELECT max(purged) FROM channels), 0))";
    return lt_database_number(database, lt_database_query(database, sql, NULL));
}

/* Times rise with offsets, so they need no index. */
static int64_t offset_before(struct lt_database *database, int64_t time, int64_t head)
{
    int64_t low = 0;
    for (int64_t high = head; low < high;) {
        int64_t middle = low + (high - low) / 2;
        if (LT_NUMBER(database, "SELECT time < ? FROM events WHERE number > ? ORDER BY number LIMIT 1", INTEGER(time),
                      INTEGER(middle)))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t lt_tables_log_locate(struct lt_database *database, struct lt_start start)
{
    int64_t head = lt_tables_log_head(database);
    if (start.kind == LT_FROM_TIME)
        return offset_before(database, start.value, head);
    return start.kind == LT_AFTER_OFFSET && start.value < head ? start.value : head;
}

static struct lt_stored_event event_of(struct lt_database *database, struct lt_rows *row)
{
    return (struct lt_stored_event){
        .offset = lt_column_integer(row, NUMBER),
        .time = lt_column_integer(row, TIME),
        .topic = lt_column_string(database, row, TOPIC),
        .priority = lt_column_integer(row, PRIORITY),
        .publisher = lt_column_string(database, row, PUBLISHER),
        .id = lt_column_string(database, row, ID),
        .records = lt_column_integer(row, RECORDS),
    };
}

/* A scan that passes over some events asks for the content apart, so that it does not read theirs. */
static struct lt_stored_event whole_event_of(struct lt_database *database, struct lt_rows *row)
{
    struct lt_stored_event event = event_of(database, row);
    if (lt_column_count(row) > CONTENT) {
        event.content = lt_column_bytes(database, row, CONTENT);
        event.data = lt_column_bytes(database, row, DATA);
        return event;
    }
    struct lt_rows *content =
        LT_QUERY(database, "SELECT content, data FROM events WHERE number = ?", INTEGER(event.offset));
    if (lt_database_next(database, content)) {
        event.content = lt_column_bytes(database, content, 0);
        event.data = lt_column_bytes(database, content, 1);
    }
    return event;
}

static struct lt_rows *scan(struct lt_database *database, const struct lt_event_read *read)
{
    if (read->priority > 0)
        return LT_SCAN(database, EVENTS " WHERE priority > 0 AND priority = ? AND number > ? ORDER BY number",
                       INTEGER(read->priority), INTEGER(read->after));
    if (read->topic)
        return LT_SCAN(database, EVENTS " WHERE topic = ? AND number > ? ORDER BY number", TEXT(read->topic),
                       INTEGER(read->after));
    if (read->priority == LT_ANY_PRIORITY && !read->wants)
        return LT_SCAN(database, "SELECT " COLUMNS ", content, data FROM events WHERE number > ? ORDER BY number",
                       INTEGER(read->after));
    return LT_SCAN(database, EVENTS " WHERE number > ? ORDER BY number", INTEGER(read->after));
}

static bool is_wanted(const struct lt_event_read *read, struct lt_rows *row)
{
    const char *topic = lt_column_text(row, TOPIC);
    return (read->priority == LT_ANY_PRIORITY || read->priority == lt_column_integer(row, PRIORITY)) &&
           (!read->topic || lt_same(topic, read->topic)) && (!read->wants || read->wants(read->reader, topic));
}

static void read_events(struct lt_database *database, struct lt_event_read *read)
{
    read->events = NULL;
    read->count = 0;
    read->head = lt_tables_log_head(database);
    size_t found = 0;
    size_t bytes = 0;
    struct lt_rows *rows = scan(database, read);
    for (int looked_at = 0; looked_at < MOST_LOOKED_AT && found < read->most && bytes < read->most_bytes; looked_at++) {
        if (!lt_database_next(database, rows)) {
            read->reached = read->head;
            return;
        }
        read->reached = lt_column_integer(rows, NUMBER);
        if (read->reached > read->head)
            read->head = read->reached; /* another node has appended meanwhile */
        if (!is_wanted(read, rows))
            continue;
        *LT_PUSH(database->arena, read->events, read->count) = whole_event_of(database, rows);
        found += (size_t)lt_stored_event_count(&read->events[read->count - 1]);
        bytes += (size_t)lt_column_integer(rows, SIZE);
    }
}

/* Given `topic =`, PostgreSQL might look for a rare topic by walking the whole log. */
static struct lt_rows *scan_back(struct lt_database *database, const char *topic, int64_t last)
{
#define OF_TOPIC EITHER("topic = ?1 AND number <= ?2", "topic >= ?1 AND (topic, number) <= (?1, ?2)")
    if (topic)
        return LT_SCAN(database, EVENTS " WHERE " OF_TOPIC " ORDER BY topic DESC, number DESC", TEXT(topic),
                       INTEGER(last));
    return LT_SCAN(database, EVENTS " WHERE number <= ? ORDER BY number DESC", INTEGER(last));
}

void lt_tables_browse_events(struct lt_database *database, struct lt_browse_events *list)
{
    list->events = NULL;
    list->count = 0;
    list->head = lt_tables_log_head(database);
    int64_t until = MIN(list->until, list->head);
    /* The entry that has that offset may be a batch which ends later. */
    int64_t last = MAX(until, LT_NUMBER(database, "SELECT number FROM events WHERE number >= ? ORDER BY number LIMIT 1",
                                        INTEGER(until)));
    struct lt_rows *rows = scan_back(database, list->topic, last);
    int64_t found = 0;
    size_t bytes = 0;
    list->rest = 0;
    for (int looked_at = 0; lt_database_next(database, rows) && lt_column_integer(rows, NUMBER) > list->since;
         looked_at++) {
        int64_t offset = lt_column_integer(rows, NUMBER);
        int64_t records = lt_column_integer(rows, RECORDS);
        int64_t before = offset - MAX(records, 1);
        if (looked_at == MOST_LOOKED_AT || found >= (int64_t)list->most || bytes >= LT_MOST_BROWSED_BYTES) {
            list->rest = offset;
            break;
        }
        if (records == LT_LINK_ENTRY || before >= until || !list->wants(list->reader, lt_column_text(rows, TOPIC)))
            continue;
        struct lt_stored_event *event = LT_PUSH(database->arena, list->events, list->count);
        *event = whole_event_of(database, rows);
        found += MIN(offset, until) - MAX(before, list->since);
        bytes += event->content.size + event->data.size;
    }
}

static void find_latest(struct lt_database *database, struct lt_event_latest *latest)
{
    struct lt_rows *row = LT_QUERY(database, EVENTS " WHERE topic = ? AND records >= 0 ORDER BY number DESC LIMIT 1",
                                   TEXT(latest->topic));
    latest->event = lt_database_next(database, row) ? whole_event_of(database, row) : (struct lt_stored_event){0};
}

static void find_start(struct lt_database *database, struct lt_event_locate *locate)
{
    locate->cursor = lt_tables_log_locate(database, locate->start);
    locate->purged = 0;
    for (size_t i = 0; locate->channels && i < locate->channels->record.count; i++)
        locate->purged = LT_NUMBER(database, "SELECT max(?, ifnull((SELECT purged FROM channels WHERE name = ?), 0))",
                                   INTEGER(locate->purged), TEXT(locate->channels->record.members[i].name));
}

static void survey_channels(struct lt_database *database, struct lt_channel_survey *survey)
{
    static const char sql[] =
        "SELECT name, bytes, (SELECT time FROM events WHERE channel = name ORDER BY number LIMIT 1)"
        " FROM channels WHERE bytes > 0";
    survey->channels = NULL;
    survey->count = 0;
    for (struct lt_rows *rows = lt_database_query(database, sql, NULL); lt_database_next(database, rows);)
        *LT_PUSH(database->arena, survey->channels, survey->count) = (struct lt_channel_figures){
            lt_column_string(database, rows, 0), lt_column_integer(rows, 1), lt_column_integer(rows, 2)};
}

static int64_t bytes_of(struct lt_database *database, const char *channel)
{
    return LT_NUMBER(database, "SELECT bytes FROM channels WHERE name = ?", TEXT(channel));
}

static void find_overdue(struct lt_database *database, struct lt_channel_trim *trim)
{
    trim->events = NULL;
    trim->count = 0;
    trim->bytes = bytes_of(database, trim->channel);
    struct lt_rows *rows = LT_SCAN(database, EVENTS " WHERE channel = ? ORDER BY number", TEXT(trim->channel));
    while (trim->count < MOST_OVERDUE && lt_database_next(database, rows) &&
           (trim->bytes > trim->most_bytes || lt_column_integer(rows, TIME) < trim->before)) {
        *LT_PUSH(database->arena, trim->events, trim->count) = event_of(database, rows);
        trim->bytes -= lt_column_integer(rows, SIZE);
    }
    trim->has_more = trim->count == MOST_OVERDUE;
}

static void purge(struct lt_database *database, struct lt_channel_trim *trim)
{
    int64_t freed = LT_NUMBER(database, "SELECT sum(size) FROM events WHERE channel = ? AND number <= ?",
                              TEXT(trim->channel), INTEGER(trim->offset));
    if (freed) {
        database->log_end.channel = NULL;
        LT_EXECUTE(database, "DELETE FROM events WHERE channel = ? AND number <= ?", TEXT(trim->channel),
                   INTEGER(trim->offset));
        LT_EXECUTE(database, "UPDATE channels SET bytes = bytes - ?, purged = max(purged, ?) WHERE name = ?",
                   INTEGER(freed), INTEGER(trim->offset), TEXT(trim->channel));
    }
    trim->bytes = bytes_of(database, trim->channel);
}

bool lt_tables_log_operation(struct lt_database *database, struct lt_operation *operation)
{
    if (operation->kind == LT_EVENT_READ) {
        read_events(database, (struct lt_event_read *)operation);
    } else if (operation->kind == LT_EVENT_LATEST) {
        find_latest(database, (struct lt_event_latest *)operation);
    } else if (operation->kind == LT_EVENT_LOCATE) {
        find_start(database, (struct lt_event_locate *)operation);
    } else if (operation->kind == LT_CHANNEL_SURVEY) {
        survey_channels(database, (struct lt_channel_survey *)operation);
    } else {
        (operation->kind == LT_CHANNEL_OVERDUE ? find_overdue : purge)(database, (struct lt_channel_trim *)operation);
    }
    return true;
}
