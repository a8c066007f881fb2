MIGRATION(

ALTER TABLE head ADD restored_at_ms INTEGER;
ALTER TABLE head ADD stopping_since_ms INTEGER;

/* Rows that have room to change within their page leave the indexes alone. */
ON_POSTGRES(ALTER TABLE job SET (fillfactor = 48); DROP INDEX job_paused;)

ALTER TABLE job ADD cancelled_by TEXT;

/* Format 1 does not say who wrote a job, so each job is taken to be a tenant's. The server grants
 * each secret to the pools that use it before any run starts. An edited job counts even if it names
 * no secret now, since its older runs may. */
ALTER TABLE job ADD tenant_spec_id INTEGER NOT NULL DEFAULT 0;
UPDATE job SET tenant_spec_id = spec_id WHERE is_alert = 0 AND (version > 1 OR EXISTS
    (SELECT 1 FROM spec WHERE spec.id = job.spec_id AND spec.text LIKE '%{"secret":%'));

/* What lets a job keep its local time when its zone's rules change. The server fills these in for
 * the jobs that are marked here. */
ALTER TABLE job ADD zone TEXT;
ALTER TABLE job ADD anchor_wall_ms INTEGER;
ALTER TABLE job ADD due_wall_ms INTEGER;
ALTER TABLE job ADD high_water_wall_ms INTEGER;
ALTER TABLE job ADD zone_shift_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run ADD due_wall_ms INTEGER;
UPDATE job SET zone = '?' WHERE state <= 1 AND next_due_ms IS NOT NULL AND (kind = 3 OR EXISTS
    (SELECT 1 FROM spec WHERE spec.id = job.spec_id AND spec.text LIKE '%"timezone":%'));
CREATE INDEX job_in_zone ON job (id) WHERE zone IS NOT NULL;

/* The lines of imported crontabs get the longest timeout, as they now do on import. */
UPDATE spec SET text = '{"timeout":"30d",' || substr(text, 2)
    WHERE id IN (SELECT spec_id FROM job WHERE set_name IS NOT NULL AND name LIKE set_name || ':%')
    AND text LIKE '%"overlap":"allow","missed":"skip","command":{"run":%"cwd":%"env":{%'
    AND text NOT LIKE '%"timeout":%';

ALTER TABLE run ADD error TEXT;
ALTER TABLE run ADD target TEXT;
ALTER TABLE run RENAME COLUMN in_turn TO in_order;

/* States 3 to 6 are final. Any other is open, which leaves room for new ones. */
DROP INDEX run_open;
CREATE INDEX run_open ON run (id) WHERE state NOT BETWEEN 3 AND 6;

/* An alert's message is a run, and is erased with the job that it is about. */
ALTER TABLE run ADD about_job_id INTEGER;
ALTER TABLE job ADD has_messages INTEGER NOT NULL DEFAULT 0;
ALTER TABLE job ADD folded_into TEXT;
/* A job that is newer than the message has only taken the name of an erased one. */
UPDATE run SET about_job_id = (
    SELECT job.id FROM input JOIN job ON job.name =
        ON_SQLITE(json_extract(CAST(input.bytes AS TEXT), '$.job'))
        ON_POSTGRES(substring(encode(input.bytes, 'escape') FROM '"job":"([^"]*)"'))
    WHERE input.run_id = run.id AND job.created_at_ms <= round(1000 *
        ON_SQLITE((julianday(json_extract(CAST(input.bytes AS TEXT), '$.at')) - 2440587.5) * 86400)
        ON_POSTGRES(extract(epoch FROM
            CAST(substring(encode(input.bytes, 'escape') FROM '"at":"([^"]*)"') AS timestamptz))))
) WHERE run.trigger = 4;
CREATE INDEX run_about ON run (about_job_id) WHERE about_job_id IS NOT NULL;
UPDATE job SET has_messages = 1
    WHERE id IN (SELECT about_job_id FROM run WHERE about_job_id IS NOT NULL);
/* An unsent message about a one-shot may stand for other one-shots too. */
UPDATE job SET folded_into =
    (SELECT ON_SQLITE(group_concat(id)) ON_POSTGRES(string_agg(CAST(id AS pg_catalog.text), ','))
     FROM run WHERE about_job_id = job.id AND state <= 2)
    WHERE has_messages = 1 AND kind = 0;

/* Erases the messages whose job has gone, and corrects all that counts them. */
CREATE TABLE orphan AS SELECT id, job_id, spec_id, pool, state FROM run
    WHERE run.trigger = 4 AND about_job_id IS NULL;
DELETE FROM input WHERE run_id IN (SELECT id FROM orphan);
DELETE FROM long_output WHERE run_id IN (SELECT id FROM orphan);
DELETE FROM attempt WHERE run_id IN (SELECT id FROM orphan);
DELETE FROM run WHERE id IN (SELECT id FROM orphan);
UPDATE tally SET count = count -
    (SELECT count(*) FROM orphan WHERE orphan.pool = tally.pool AND orphan.state = tally.state)
    WHERE subject = 1 AND pool IN (SELECT pool FROM orphan);
UPDATE job SET record_count = (SELECT count(*) FROM run WHERE job_id = job.id),
    last_run_id = (SELECT coalesce(max(id), 0) FROM run WHERE job_id = job.id)
    WHERE id IN (SELECT job_id FROM orphan);
DELETE FROM spec WHERE id IN (SELECT spec_id FROM orphan
    EXCEPT SELECT spec_id FROM job WHERE id IN (SELECT job_id FROM orphan)
    EXCEPT SELECT spec_id FROM run WHERE job_id IN (SELECT job_id FROM orphan));
DROP TABLE orphan;

/* A receipt outlasts a purge, so it keeps only the digest of its key: see base/digest.h. */
UPDATE receipt SET key = ON_SQLITE(digest(key))
    ON_POSTGRES(left(encode(sha256(convert_to(key, 'UTF8')), 'hex'), 32));

/* Finds the runs of one spec, for jobs that are edited often. It costs other jobs nothing. */
ALTER TABLE job ADD indexed_spec_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run ADD is_indexed_by_spec INTEGER NOT NULL DEFAULT 0;
CREATE INDEX run_by_spec ON run (spec_id) WHERE is_indexed_by_spec = 1;

ALTER TABLE input ADD is_sealed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE input ADD is_cut INTEGER NOT NULL DEFAULT 0;
ALTER TABLE input ADD secret_names TEXT;

/* The last start under a slow rate, until the next may follow. The key is a digest, since the row
 * outlasts a purge; for a pool's own rate it is empty. */
CREATE TABLE last_start (
    pool     TEXT NOT NULL,
    key      TEXT NOT NULL,
    at_ms    INTEGER NOT NULL,
    until_ms INTEGER NOT NULL,
    PRIMARY KEY (pool, key)
) WITHOUT ROWID;
CREATE INDEX last_start_by_end ON last_start (until_ms);

/* Stored alerts go on as they were: with JSON, and without digests. Each tells of the recovery of
 * a job that is failing now. */
UPDATE setting SET body = '{"format":"json","fold":"repeats",' || substr(body, 2)
    WHERE kind = 'alert';
ALTER TABLE job ADD reported_by TEXT;
UPDATE job SET reported_by =
    (SELECT ON_SQLITE(group_concat(name)) ON_POSTGRES(string_agg(name, ','))
     FROM setting WHERE kind = 'alert' AND body LIKE '%"failed"%')
    WHERE is_failing = 1;
ALTER TABLE run ADD failing_since_ms INTEGER;
ALTER TABLE run ADD noticed_at_ms INTEGER;
ALTER TABLE run ADD noticed_slow_at_ms INTEGER;
UPDATE run SET failing_since_ms = attempt_started_at_ms WHERE state NOT BETWEEN 3 AND 6 AND tries > 0;

ALTER TABLE job ADD resume_at_ms INTEGER;
ALTER TABLE job ADD paused_at_ms INTEGER;
ALTER TABLE job ADD unpaused_at_ms INTEGER;
ALTER TABLE run ADD held_until_ms INTEGER;
/* A request or a failure has paused it, so it has been paused since the later of them. */
UPDATE job SET paused_at_ms =
    CASE WHEN last_failure_ms > updated_at_ms THEN last_failure_ms ELSE updated_at_ms END
    WHERE state = 1;

ALTER TABLE job ADD ping_key TEXT;
ALTER TABLE job ADD pinged_at_ms INTEGER;
ALTER TABLE run ADD is_heartbeat INTEGER NOT NULL DEFAULT 0;
CREATE INDEX job_by_ping ON job (ping_key) WHERE ping_key IS NOT NULL;

ALTER TABLE run ADD outlives_node INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run ADD silent_since_ms INTEGER;
ALTER TABLE run ADD agent TEXT;
ALTER TABLE run ADD agent_id TEXT;

ALTER TABLE run ADD resumed_at_ms INTEGER;
ALTER TABLE run ADD failed_step INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run ADD failed_error TEXT;
ALTER TABLE run ADD has_stopped INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run ADD passes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run ADD lease_key TEXT;
ALTER TABLE run ADD has_answer INTEGER NOT NULL DEFAULT 0;

/* Items are runs with a parent. The job's index keeps them apart from its history. */
ALTER TABLE run ADD parent_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run ADD item INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run ADD item_counts TEXT;
DROP INDEX run_by_job;
CREATE INDEX run_by_job ON run (job_id, parent_id, due_at_ms);
CREATE INDEX run_by_parent ON run (parent_id, id) WHERE parent_id > 0;

ALTER TABLE job ADD leaders TEXT;
ALTER TABLE job ADD followers TEXT;

/* The repeating jobs of sets have metrics of their own. */
ALTER TABLE job ADD metrics INTEGER NOT NULL DEFAULT 0;
ALTER TABLE job ADD last_success_ms INTEGER;
ALTER TABLE job ADD last_duration_ms INTEGER;
UPDATE job SET metrics = 2 WHERE set_name IS NOT NULL AND kind <> 0 AND state <> 2;
UPDATE job SET last_success_ms =
    (SELECT max(finished_at_ms) FROM run WHERE job_id = job.id AND run.state = 3) WHERE kind <> 0;
CREATE INDEX job_with_metrics ON job (metrics, id) WHERE metrics > 0;

/* See db/store/counters.h. */
ON_POSTGRES(
    ALTER TABLE head ADD number BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY;
    ALTER TABLE tally DROP CONSTRAINT tally_pkey;
    ALTER TABLE tally ADD number BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY;
)

)
