MIGRATION(

/* One row. Ids come from here, so none is used twice. */
CREATE TABLE head (
    next_job_id   INTEGER NOT NULL,
    next_run_id   INTEGER NOT NULL,
    next_spec_id  INTEGER NOT NULL,
    seen_at_ms    INTEGER,
    is_test_time  INTEGER NOT NULL,
    is_rewinding  INTEGER NOT NULL,
    next_audit_id INTEGER NOT NULL
);
INSERT INTO head VALUES (1, 1, 1, NULL, 0, 0, 1);

/* There is no index by state or by due time: the engine has those in memory, and lists scan.
 * What scans read comes first, because a row is decoded from its start. */
CREATE TABLE job (
    id               INTEGER PRIMARY KEY,
    state            INTEGER NOT NULL,
    kind             INTEGER NOT NULL,
    next_due_ms      INTEGER,
    jitter_ms        INTEGER NOT NULL,
    pool             TEXT NOT NULL,
    is_alert         INTEGER NOT NULL,
    record_count     INTEGER NOT NULL,
    ended_at_ms      INTEGER,
    key              TEXT,
    set_name         TEXT,
    name             TEXT NOT NULL,
    keep_ms          INTEGER,
    last_failure_ms  INTEGER,
    spec_id          INTEGER NOT NULL,
    version          INTEGER NOT NULL,
    later_pools      TEXT,
    anchor_ms        INTEGER,
    anchor_is_stated INTEGER NOT NULL,
    armed_at_ms      INTEGER NOT NULL,
    handled_ms       INTEGER,
    high_water_ms    INTEGER,
    runs_made        INTEGER NOT NULL,
    failures_in_row  INTEGER NOT NULL,
    is_failing       INTEGER NOT NULL,
    last_run_id      INTEGER NOT NULL,
    forgotten_ms     INTEGER,
    created_at_ms    INTEGER NOT NULL,
    updated_at_ms    INTEGER NOT NULL
);
CREATE UNIQUE INDEX job_by_name ON job (name);
/* These two cost an ordinary job nothing. */
CREATE INDEX job_paused ON job (id) WHERE state = 1;
CREATE INDEX job_by_set ON job (set_name, id) WHERE set_name IS NOT NULL;

CREATE TABLE spec (
    id   INTEGER PRIMARY KEY,
    text TEXT NOT NULL
);

CREATE TABLE label (
    pair   TEXT NOT NULL,
    job_id INTEGER NOT NULL,
    PRIMARY KEY (pair, job_id)
) WITHOUT ROWID;

/* Runs and skip records. */
CREATE TABLE run (
    id                    INTEGER PRIMARY KEY,
    state                 INTEGER NOT NULL,
    due_at_ms             INTEGER NOT NULL,
    through_ms            INTEGER NOT NULL,
    pool                  TEXT NOT NULL,
    key                   TEXT,
    job_id                INTEGER NOT NULL,
    reason                INTEGER NOT NULL,
    spec_id               INTEGER NOT NULL,
    finished_at_ms        INTEGER,
    nonce                 INTEGER NOT NULL,
    trigger               INTEGER NOT NULL,
    jitter_ms             INTEGER NOT NULL,
    wake_at_ms            INTEGER,
    expires_at_ms         INTEGER,
    started_at_ms         INTEGER,
    step                  INTEGER NOT NULL,
    priority              INTEGER NOT NULL,
    tries                 INTEGER NOT NULL,
    interruptions         INTEGER NOT NULL,
    edition               INTEGER NOT NULL,
    held                  INTEGER NOT NULL,
    in_turn               INTEGER NOT NULL,
    is_owed               INTEGER NOT NULL,
    holds_key             INTEGER NOT NULL,
    attempt               INTEGER NOT NULL,
    attempt_started_at_ms INTEGER,
    worker                TEXT,
    node                  TEXT,
    lease_ttl_ms          INTEGER NOT NULL,
    stop                  INTEGER NOT NULL,
    count                 INTEGER NOT NULL,
    overlapped_run_id     INTEGER NOT NULL,
    step_pools            TEXT
);
CREATE INDEX run_by_job ON run (job_id, due_at_ms);
CREATE INDEX run_open ON run (id) WHERE state <= 2;
CREATE INDEX run_failed ON run (id) WHERE state = 4;

/* Finished attempts. Output that is too long to lie here is in long_output. */
CREATE TABLE attempt (
    run_id         INTEGER NOT NULL,
    number         INTEGER NOT NULL,
    step           INTEGER NOT NULL,
    pool           TEXT,
    worker         TEXT,
    node           TEXT,
    started_at_ms  INTEGER NOT NULL,
    finished_at_ms INTEGER NOT NULL,
    outcome        INTEGER NOT NULL,
    is_http        INTEGER NOT NULL,
    code           INTEGER,
    error          TEXT,
    output         BLOB,
    PRIMARY KEY (run_id, number)
) WITHOUT ROWID;

CREATE TABLE long_output (
    run_id INTEGER NOT NULL,
    number INTEGER NOT NULL,
    bytes  BLOB NOT NULL,
    PRIMARY KEY (run_id, number)
);

CREATE TABLE input (
    run_id INTEGER NOT NULL,
    step   INTEGER NOT NULL,
    bytes  BLOB,
    PRIMARY KEY (run_id, step)
);

CREATE TABLE tally (
    pool    TEXT NOT NULL,
    subject INTEGER NOT NULL,
    state   INTEGER NOT NULL,
    count   INTEGER NOT NULL,
    PRIMARY KEY (pool, subject, state)
) WITHOUT ROWID;

CREATE TABLE setting (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (kind, name)
) WITHOUT ROWID;

CREATE TABLE audit (
    id     INTEGER PRIMARY KEY,
    at_ms  INTEGER NOT NULL,
    token  TEXT NOT NULL,
    action TEXT NOT NULL,
    target TEXT,
    detail TEXT
);

CREATE TABLE receipt (
    key         TEXT PRIMARY KEY,
    fingerprint TEXT NOT NULL,
    job_id      INTEGER NOT NULL,
    run_id      INTEGER NOT NULL,
    made_at_ms  INTEGER NOT NULL
) WITHOUT ROWID;

)
