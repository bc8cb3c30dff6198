#include "store/tables/schema.h"

#include "store/tables/database.h"

/* SQLite ends every index with the table's integer key. */
#define THEN(key) IN_POSTGRESQL(", " key)

#define TRIGGER(name, event, condition, body)                                                   \
    IN_POSTGRESQL("CREATE FUNCTION " name "() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN" body \
                  " RETURN NULL; END$$;")                                                       \
    "CREATE TRIGGER " name " AFTER " event " FOR EACH ROW WHEN (" condition                     \
    ")" EITHER(" BEGIN" body " END;", " EXECUTE FUNCTION " name "();")

/* Whether a packed column names a blob (base/pack.h). An index of just those rows is one that no operation can forget
 * to keep up. */
#define NAMES_BLOB(column) column " >= x'ff'"
#define JOB_NAMES_BLOB \
    NAMES_BLOB("inputs") " OR " NAMES_BLOB("outputs") " OR " NAMES_BLOB("request") " OR " NAMES_BLOB("fault")
#define BLOB_INDEX(table, key, test) "CREATE INDEX " table "_with_blobs ON " table " (" key ") WHERE " test ";"
#define FROM_BLOB_INDEX(table, test) " FROM " table " INDEXED BY " table "_with_blobs WHERE (" test ")"
#define BLOB_HOLDERS(table, column) " UNION ALL SELECT " column FROM_BLOB_INDEX(table, NAMES_BLOB(column))

// clang-format off
const struct lt_migration lt_migrations[] = {
    /* Format 1. `rank` is the priority negated, so that an index has the most urgent first. Blobs stand last, where
     * reading the other columns does not touch them. */
    {.oldest_reader = 1, .sql =
    "CREATE TABLE tuples ("
    "  id INTEGER PRIMARY KEY, space TEXT NOT NULL, rank INTEGER NOT NULL, written_at INTEGER NOT NULL,"
    "  expires_at INTEGER NOT NULL, ready_at INTEGER NOT NULL, token INTEGER NOT NULL, holder INTEGER NOT NULL,"
    "  name TEXT, keys BLOB, fields BLOB NOT NULL);"
    "CREATE UNIQUE INDEX tuples_by_name ON tuples (name) WHERE name IS NOT NULL;"
    "CREATE INDEX tuples_ready ON tuples (space, rank, id) WHERE ready_at = 0;"
    "CREATE INDEX tuples_held ON tuples (space, rank, id) WHERE ready_at > 0 AND keys IS NOT NULL;"
    "CREATE INDEX tuples_due ON tuples (ready_at, holder) WHERE ready_at > 0;"
    "CREATE INDEX tuples_expiring ON tuples (expires_at) WHERE expires_at > 0;"
    "CREATE TABLE tuple_keys ("
    "  key INTEGER NOT NULL, rank INTEGER NOT NULL, tuple INTEGER NOT NULL,"
    "  PRIMARY KEY (key, rank, tuple)) WITHOUT ROWID;"
    "CREATE TABLE paused_spaces (space TEXT PRIMARY KEY) WITHOUT ROWID;"

    "CREATE TABLE sequences ("
    "  key INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, offer TEXT UNIQUE, service TEXT NOT NULL,"
    "  owner TEXT, host TEXT NOT NULL, version TEXT NOT NULL, soap TEXT NOT NULL, addressing TEXT NOT NULL,"
    "  assurance INTEGER NOT NULL, is_in_order INTEGER NOT NULL, incompleteness INTEGER NOT NULL,"
    "  inactivity INTEGER NOT NULL, expires_at INTEGER NOT NULL, due_at INTEGER NOT NULL, acks_to TEXT,"
    "  parameters BLOB);"
    "CREATE INDEX sequences_due ON sequences (due_at);"
    "CREATE TABLE sequence_states ("
    "  key INTEGER PRIMARY KEY, revision INTEGER NOT NULL, phase INTEGER NOT NULL, turn INTEGER NOT NULL,"
    "  last INTEGER NOT NULL, reply_count INTEGER NOT NULL, active_at INTEGER NOT NULL,"
    "  older_count INTEGER NOT NULL, latest_number INTEGER NOT NULL, latest_job TEXT, latest_content BLOB,"
    "  received BLOB);"
    "CREATE TABLE replies ("
    "  sequence INTEGER NOT NULL, number INTEGER NOT NULL, reply_number INTEGER NOT NULL, job TEXT, content BLOB);"
    "CREATE UNIQUE INDEX replies_by_request ON replies (sequence, number, reply_number);"

    /* How many sequences a caller has, and the bytes of their rows in `replies`. The caller '' has those of all. */
    "CREATE TABLE sequence_accounts (caller TEXT PRIMARY KEY, count INTEGER NOT NULL, bytes INTEGER NOT NULL)"
    "  WITHOUT ROWID;"
    TRIGGER("sequences_grow", "INSERT ON sequences", "true",
        "  INSERT INTO sequence_accounts VALUES ('', 1, 0), (ifnull(new.owner, '/' || new.host), 1, 0)"
        "  ON CONFLICT (caller) DO UPDATE SET count = sequence_accounts.count + 1;")
    TRIGGER("sequences_shrink", "DELETE ON sequences", "true",
        "  UPDATE sequence_accounts SET count = count - 1 WHERE caller IN ('', ifnull(old.owner, '/' || old.host));"
        "  DELETE FROM sequence_accounts WHERE caller = ifnull(old.owner, '/' || old.host) AND count = 0;")
    TRIGGER("replies_grow", "INSERT ON replies", "length(new.content) > 0",
        "  UPDATE sequence_accounts SET bytes = bytes + length(new.content)"
        "  WHERE caller IN ('', (SELECT ifnull(owner, '/' || host) FROM sequences WHERE key = new.sequence));")
    TRIGGER("replies_fill", "UPDATE OF content ON replies", "true",
        "  UPDATE sequence_accounts SET bytes = bytes + ifnull(length(new.content), 0) - ifnull(length(old.content), 0)"
        "  WHERE caller IN ('', (SELECT ifnull(owner, '/' || host) FROM sequences WHERE key = new.sequence));")
    IN_POSTGRESQL("ALTER TABLE replies ADD owed_by INTEGER, ADD owed_until timestamptz;")
    TRIGGER("replies_shrink", "DELETE ON replies", "length(old.content) > 0",
        "  UPDATE sequence_accounts SET bytes = bytes - length(old.content)"
        "  WHERE caller IN ('', (SELECT ifnull(owner, '/' || host) FROM sequences WHERE key = old.sequence));")

    "CREATE TABLE jobs ("
    "  number INTEGER PRIMARY KEY, id TEXT NOT NULL, task TEXT NOT NULL, version TEXT NOT NULL,"
    "  state INTEGER NOT NULL, client TEXT, key TEXT, digest TEXT, priority INTEGER NOT NULL, tuple INTEGER,"
    "  created_at INTEGER NOT NULL, ended_at INTEGER, expires_at INTEGER,"
    "  is_cancelling INTEGER NOT NULL DEFAULT 0, is_collected INTEGER NOT NULL DEFAULT 0,"
    "  signals INTEGER NOT NULL DEFAULT 0, is_blocked INTEGER NOT NULL DEFAULT 0, quiet_until INTEGER, lane TEXT,"
    "  owner TEXT, fault BLOB, remains BLOB, request BLOB, inputs BLOB, outputs BLOB);"
    "CREATE UNIQUE INDEX jobs_by_id ON jobs (id);"
    "CREATE UNIQUE INDEX jobs_by_key ON jobs (key, task, ifnull(client, ''), ifnull(owner, '/')) WHERE key IS NOT NULL;"
    "CREATE INDEX jobs_by_owner ON jobs (owner" THEN("number") ") WHERE owner IS NOT NULL;"
    "CREATE INDEX jobs_by_client ON jobs (client" THEN("number") ") WHERE client IS NOT NULL;"
    /* Every task has a name. Only listings say so, which keeps other statements to their narrower indexes. */
    "CREATE INDEX jobs_by_task ON jobs (task" THEN("number") ") WHERE task <> '';"
    "CREATE INDEX jobs_by_state ON jobs (state" THEN("number") ") WHERE state <> 2 AND task <> '';"
    IN_POSTGRESQL("CREATE INDEX jobs_cancelling ON jobs (number) WHERE is_cancelling <> 0;")
    "CREATE INDEX jobs_expiring ON jobs (expires_at) WHERE expires_at IS NOT NULL;"
    "CREATE INDEX jobs_by_lane ON jobs (lane, is_blocked" THEN("number") ") WHERE lane IS NOT NULL AND state < 2;"
    "CREATE INDEX jobs_debounced ON jobs (task, lane, quiet_until) WHERE quiet_until IS NOT NULL AND state = 0;"
    "CREATE TABLE steps ("
    "  job INTEGER NOT NULL, step TEXT NOT NULL, iteration TEXT NOT NULL, sequence INTEGER NOT NULL,"
    "  label TEXT NOT NULL, attempts INTEGER NOT NULL, started_at INTEGER NOT NULL, ended_at INTEGER NOT NULL,"
    "  fault BLOB, inputs BLOB, outputs BLOB);"
    "CREATE UNIQUE INDEX steps_by_place ON steps (job, step, iteration);"
    "CREATE TABLE variables (job INTEGER NOT NULL, scope INTEGER NOT NULL, name TEXT NOT NULL, value BLOB);"
    "CREATE UNIQUE INDEX variables_by_name ON variables (job, scope, name);"

    /* An event's `number` is its offset, and `size` is what it counts for in its channel's bytes. A batch has
     * `records`, and their bytes as `data`. */
    "CREATE TABLE events ("
    "  number INTEGER PRIMARY KEY, time INTEGER NOT NULL, channel TEXT NOT NULL, topic TEXT NOT NULL,"
    "  priority INTEGER NOT NULL, size INTEGER NOT NULL, publisher TEXT, id TEXT, records INTEGER NOT NULL,"
    "  content BLOB NOT NULL, data BLOB);"
    "CREATE INDEX events_by_topic ON events (topic" THEN("number") ");"
    "CREATE INDEX events_by_channel ON events (channel" THEN("number") ");"
    "CREATE INDEX events_urgent ON events (priority" THEN("number") ") WHERE priority > 0;"
    "CREATE INDEX events_by_id ON events (id, publisher) WHERE id IS NOT NULL;"
    "CREATE TABLE channels (name TEXT PRIMARY KEY, bytes INTEGER NOT NULL, purged INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE staged ("
    "  number INTEGER PRIMARY KEY, due_at INTEGER NOT NULL, occurred_at INTEGER, channel TEXT NOT NULL,"
    "  topic TEXT NOT NULL, priority INTEGER NOT NULL, size INTEGER NOT NULL, publisher TEXT, id TEXT,"
    "  records INTEGER NOT NULL, content BLOB NOT NULL);"
    "CREATE INDEX staged_due ON staged (due_at" THEN("number") ");"
    "CREATE INDEX staged_by_time ON staged (channel, occurred_at" THEN("number") ") WHERE occurred_at IS NOT NULL;"
    "CREATE INDEX staged_by_id ON staged (id, publisher) WHERE id IS NOT NULL;"
    "CREATE TABLE needs (id TEXT NOT NULL, staged INTEGER NOT NULL, PRIMARY KEY (id, staged)) WITHOUT ROWID;"
    "CREATE INDEX needs_by_staged ON needs (staged);"
    "CREATE TABLE subscriptions ("
    "  id TEXT PRIMARY KEY, courier TEXT, cursor INTEGER NOT NULL, is_behind INTEGER NOT NULL, lanes BLOB,"
    "  expires_at INTEGER NOT NULL, is_paused INTEGER NOT NULL, ending INTEGER NOT NULL, reason TEXT,"
    "  terms BLOB NOT NULL);"

    /* A request that is held or claimed has no `ready_at`. Its content stands apart, so that a change leaves it alone.
     * Here, in the outbox and in mailboxes, `holder` is the node that claimed the row last. */
    "CREATE TABLE inbox ("
    "  id INTEGER PRIMARY KEY, queue TEXT, number INTEGER NOT NULL, account TEXT NOT NULL, size INTEGER NOT NULL,"
    "  ready_at INTEGER, token INTEGER NOT NULL DEFAULT 0, deferrals INTEGER NOT NULL DEFAULT 0,"
    "  is_begun INTEGER NOT NULL DEFAULT 0, job TEXT, awaited INTEGER, holder INTEGER);"
    "CREATE INDEX inbox_ready ON inbox (ready_at" THEN("id") ") WHERE ready_at IS NOT NULL;"
    "CREATE INDEX inbox_by_place ON inbox (queue, number) WHERE queue IS NOT NULL;"
    "CREATE INDEX inbox_awaiting ON inbox (awaited) WHERE awaited IS NOT NULL;"
    "CREATE INDEX inbox_by_job ON inbox (job) WHERE job IS NOT NULL;"
    "CREATE TABLE inbox_contents (id INTEGER PRIMARY KEY, content BLOB NOT NULL);"
    "CREATE TABLE inbox_accounts (name TEXT PRIMARY KEY, bytes INTEGER NOT NULL) WITHOUT ROWID;"

    /* A message whose `due_at` is 0 waits to be fetched. The caller '' has the bytes of all. */
    "CREATE TABLE outbox ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT, peer TEXT NOT NULL, caller TEXT, sequence TEXT, number INTEGER NOT NULL,"
    "  due_at INTEGER NOT NULL, is_held INTEGER NOT NULL DEFAULT 0, attempts INTEGER NOT NULL DEFAULT 0,"
    "  expires_at INTEGER NOT NULL, size INTEGER NOT NULL, holder INTEGER, content BLOB NOT NULL);"
    "CREATE INDEX outbox_by_peer ON outbox (peer, due_at" THEN("id") ");"
    "CREATE INDEX outbox_held ON outbox (peer) WHERE is_held = 1;"
    "CREATE INDEX outbox_by_sequence ON outbox (sequence, number) WHERE sequence IS NOT NULL;"
    "CREATE INDEX outbox_expiring ON outbox (expires_at);"
    "CREATE TABLE outbox_peers ("
    "  peer TEXT PRIMARY KEY, due_at INTEGER NOT NULL, quiet_until INTEGER NOT NULL, failures INTEGER NOT NULL)"
    "  WITHOUT ROWID;"
    "CREATE INDEX outbox_peers_due ON outbox_peers ((failures > 0), due_at);"
    "CREATE TABLE outbox_bytes (caller TEXT PRIMARY KEY, bytes INTEGER NOT NULL) WITHOUT ROWID;"
    TRIGGER("outbox_grows", "INSERT ON outbox", "true",
        "  INSERT INTO outbox_bytes SELECT column1, new.size FROM (VALUES (''), (new.caller)) AS callers"
        "  WHERE column1 IS NOT NULL ON CONFLICT (caller) DO UPDATE SET bytes = outbox_bytes.bytes + new.size;")
    TRIGGER("outbox_shrinks", "DELETE ON outbox", "true",
        "  UPDATE outbox_bytes SET bytes = bytes - old.size WHERE caller IN ('', old.caller);"
        "  DELETE FROM outbox_bytes WHERE caller = old.caller AND bytes = 0;")

    /* A row for each message of the outbox that waits to be fetched. */
    "CREATE TABLE mailboxes ("
    "  id INTEGER PRIMARY KEY, address TEXT NOT NULL, owner TEXT NOT NULL, sequence TEXT, key TEXT, feeder TEXT,"
    "  due_at INTEGER NOT NULL DEFAULT 0, lent_until INTEGER NOT NULL DEFAULT 0, fetches INTEGER NOT NULL DEFAULT 0,"
    "  holder INTEGER);"
    "CREATE INDEX mailboxes_by_address ON mailboxes (address, owner" THEN("id") ");"
    "CREATE INDEX mailboxes_by_key ON mailboxes (key, address, owner);"
    "CREATE INDEX mailboxes_by_sequence ON mailboxes (sequence, owner" THEN("id") ") WHERE sequence IS NOT NULL;"
    "CREATE INDEX mailboxes_by_feeder ON mailboxes (feeder) WHERE feeder IS NOT NULL;"
    TRIGGER("mailbox_shrinks", "DELETE ON outbox", "old.due_at = 0",
        "  DELETE FROM mailboxes WHERE id = old.id;")

    /* Reliable calls. One that is settled has its outcome as content, and neither a number nor a size. */
    "CREATE TABLE calls ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT, channel TEXT NOT NULL, key TEXT UNIQUE, state INTEGER NOT NULL,"
    "  number INTEGER NOT NULL, expires_at INTEGER NOT NULL, size INTEGER NOT NULL, content BLOB NOT NULL);"
    "CREATE INDEX calls_pending ON calls (channel, number" THEN("id") ") WHERE state = 0;"
    "CREATE INDEX calls_expiring ON calls (expires_at);"
    TRIGGER("calls_grow", "INSERT ON calls", "true",
        "  INSERT INTO outbox_bytes VALUES ('', new.size)"
        "  ON CONFLICT (caller) DO UPDATE SET bytes = outbox_bytes.bytes + new.size;")
    TRIGGER("calls_settle", "UPDATE OF size ON calls", "true",
        "  UPDATE outbox_bytes SET bytes = bytes + new.size - old.size WHERE caller = '';")
    TRIGGER("calls_shrink", "DELETE ON calls", "old.size > 0",
        "  UPDATE outbox_bytes SET bytes = bytes - old.size WHERE caller = '';")
    "CREATE TABLE sources ("
    "  channel TEXT PRIMARY KEY, id TEXT NOT NULL, offered TEXT, version TEXT NOT NULL, peer TEXT NOT NULL,"
    "  replies TEXT NOT NULL, last INTEGER NOT NULL, ends_at INTEGER NOT NULL, expires_at INTEGER NOT NULL,"
    "  secret TEXT);"
    "CREATE INDEX sources_by_secret ON sources (secret) WHERE secret IS NOT NULL;"
    "CREATE INDEX sources_by_id ON sources (id);"
    "CREATE INDEX sources_expiring ON sources (expires_at);"

    /* A context that has ended has neither a name nor items. The account '' has the active contexts and the bytes of
       all. */
    "CREATE TABLE contexts ("
    "  number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, name TEXT, parent TEXT, type TEXT NOT NULL, owner TEXT,"
    "  account TEXT NOT NULL, state INTEGER NOT NULL, depth INTEGER NOT NULL, version INTEGER NOT NULL,"
    "  created_at INTEGER NOT NULL, expires_at INTEGER NOT NULL, participants INTEGER NOT NULL, size INTEGER NOT NULL,"
    "  bytes INTEGER NOT NULL, access BLOB, position INTEGER NOT NULL, checksum INTEGER NOT NULL);"
    "CREATE UNIQUE INDEX contexts_by_name ON contexts (name) WHERE name IS NOT NULL;"
    "CREATE INDEX contexts_by_parent ON contexts (parent" THEN("number") ") WHERE parent IS NOT NULL AND state = 0;"
    "CREATE INDEX contexts_active ON contexts ((name IS NOT NULL)" THEN("number") ") WHERE state = 0;"
    "CREATE INDEX contexts_expiring ON contexts (expires_at, depth DESC) WHERE state = 0;"
    "CREATE INDEX contexts_ended ON contexts (expires_at) WHERE state > 0;"
    "CREATE TABLE context_items ("
    "  context INTEGER NOT NULL, kind INTEGER NOT NULL, name TEXT NOT NULL, version INTEGER NOT NULL,"
    "  expires_at INTEGER NOT NULL, value BLOB);"
    "CREATE UNIQUE INDEX context_items_by_name ON context_items (context, kind, name);"
    "CREATE INDEX context_tags ON context_items (name, context) WHERE kind = 0;"
    "CREATE INDEX context_items_expiring ON context_items (expires_at) WHERE expires_at > 0;"
    "CREATE TABLE context_accounts (name TEXT PRIMARY KEY, count INTEGER NOT NULL, bytes INTEGER NOT NULL)"
    "  WITHOUT ROWID;"
    TRIGGER("contexts_grow", "INSERT ON contexts", "true",
        "  INSERT INTO context_accounts VALUES ('', 1, new.bytes), (new.account, 1, new.bytes)"
        "  ON CONFLICT (name) DO UPDATE"
        "  SET count = context_accounts.count + 1, bytes = context_accounts.bytes + new.bytes;")
    TRIGGER("contexts_change", "UPDATE OF state, bytes ON contexts", "new.state <> old.state OR new.bytes <> old.bytes",
        "  UPDATE context_accounts SET count = count - iif(new.state = old.state, 0, 1),"
        "  bytes = bytes + new.bytes - old.bytes"
        "  WHERE name IN ('', new.account);")
    TRIGGER("contexts_shrink", "DELETE ON contexts", "true",
        "  UPDATE context_accounts SET count = count - iif(old.state = 0, 1, 0), bytes = bytes - old.bytes"
        "  WHERE name IN ('', old.account);"
        "  DELETE FROM context_accounts WHERE name = old.account AND bytes = 0;")

    "CREATE TABLE flows (flow TEXT NOT NULL, stage TEXT NOT NULL, content BLOB NOT NULL, UNIQUE (flow, stage));"

    /* The rows that name a blob. Only a backup and a shared store have `blob_pieces`, and only the latter holds. */
    BLOB_INDEX("jobs", "number", JOB_NAMES_BLOB)
    BLOB_INDEX("variables", "job", NAMES_BLOB("value"))
    BLOB_INDEX("inbox_contents", "id", NAMES_BLOB("content"))
    BLOB_INDEX("outbox", "id", NAMES_BLOB("content"))
    BLOB_INDEX("replies", "sequence", NAMES_BLOB("content"))
    BLOB_INDEX("sequence_states", "key", NAMES_BLOB("latest_content"))
    BLOB_INDEX("calls", "id", NAMES_BLOB("content"))
    "CREATE TABLE blob_pieces (name TEXT NOT NULL, start INTEGER NOT NULL, bytes BLOB, UNIQUE (name, start));"
    IN_POSTGRESQL("ALTER TABLE blob_pieces ALTER bytes SET STORAGE EXTERNAL;"
        "CREATE TABLE blob_holds (name TEXT NOT NULL, node INTEGER NOT NULL, PRIMARY KEY (name, node));"
        "CREATE INDEX blob_holds_by_node ON blob_holds (node);")

    /* Of several nodes (store/duties.h). A memo for the node 0 is the steward's. */
    "CREATE TABLE duties (name TEXT PRIMARY KEY, node INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE reports (node INTEGER NOT NULL UNIQUE, content BLOB NOT NULL);"
    "CREATE TABLE memos ("
    "  id INTEGER PRIMARY KEY, node INTEGER NOT NULL, subscription TEXT, number INTEGER, content BLOB);"
    "CREATE INDEX memos_by_node ON memos (node" THEN("id") ");"

    /* A deployed version's `files` are its inventory. A deployment `is_first` if the nodes served their folders. */
    "CREATE TABLE pieces (digest TEXT PRIMARY KEY, put_at INTEGER NOT NULL, content BLOB NOT NULL);"
    "CREATE TABLE version_pieces ("
    "  version TEXT NOT NULL, digest TEXT NOT NULL, is_placed INTEGER NOT NULL, PRIMARY KEY (version, digest))"
    "  WITHOUT ROWID;"
    "CREATE INDEX version_pieces_by_digest ON version_pieces (digest);"
    "CREATE TABLE deployments ("
    "  number INTEGER PRIMARY KEY, version TEXT NOT NULL, deployer TEXT, time INTEGER NOT NULL,"
    "  is_rolled_back INTEGER NOT NULL, is_first INTEGER NOT NULL, is_drafted INTEGER NOT NULL);"
    "CREATE TABLE node_reports ("
    "  id INTEGER PRIMARY KEY, name TEXT NOT NULL, url TEXT NOT NULL, labels TEXT NOT NULL, version TEXT NOT NULL,"
    "  problem TEXT, revision INTEGER NOT NULL, running INTEGER NOT NULL, is_deployed INTEGER NOT NULL,"
    "  is_draining INTEGER NOT NULL, app TEXT NOT NULL);"

    /* The version that a node loaded last has the highest `number`. */
    "CREATE TABLE versions (version TEXT PRIMARY KEY, number INTEGER NOT NULL, files BLOB NOT NULL);"
    "CREATE TABLE components (name TEXT PRIMARY KEY, is_stopped INTEGER NOT NULL, instances INTEGER NOT NULL)"
    " WITHOUT ROWID;"
    "CREATE TABLE nonces (digest BLOB PRIMARY KEY, expires_at INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE INDEX nonces_expiring ON nonces (expires_at);"
    "CREATE TABLE marks (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;"},
};
// clang-format on

const int lt_format = LT_COUNT(lt_migrations);

/* A job that is done has no more use for its inputs. */
// clang-format off
const char lt_blob_holders_sql[] =
    "SELECT outputs" FROM_BLOB_INDEX("jobs", JOB_NAMES_BLOB)
    " UNION ALL SELECT inputs" FROM_BLOB_INDEX("jobs", JOB_NAMES_BLOB) " AND state <> 2"
    " UNION ALL SELECT request" FROM_BLOB_INDEX("jobs", JOB_NAMES_BLOB) " AND state <> 2"
    " UNION ALL SELECT fault" FROM_BLOB_INDEX("jobs", JOB_NAMES_BLOB) " AND state <> 2"
    BLOB_HOLDERS("variables", "value")
    BLOB_HOLDERS("inbox_contents", "content")
    BLOB_HOLDERS("outbox", "content")
    BLOB_HOLDERS("replies", "content")
    BLOB_HOLDERS("sequence_states", "latest_content")
    BLOB_HOLDERS("calls", "content");
// clang-format on
