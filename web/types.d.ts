/* What the dashboard reads of the API's replies, and the shapes that its modules share. */

type View = import('./lib/dom.js').Tag | Node | string | number | false | null | undefined | View[];
type Query = URLSearchParams | Record<string, string | number | boolean | null | undefined>;
type Role = 'read' | 'write' | 'admin';
type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'quiet';

/** What a page is given. `signal` aborts when the user leaves it. */
interface Visit {
  name: string;
  query: URLSearchParams;
  signal: AbortSignal;
}

interface List<T> {
  items: T[];
  next: string | null;
}

interface CountedList<T> extends List<T> {
  total: number;
  /** Whether the count stopped early. */
  hasMore: boolean;
}

interface Fault {
  pointer: string;
  detail: string;
  line?: number;
}

interface Attempt {
  number: number;
  step: number;
  pool: string;
  worker: string;
  node: string;
  started_at: string;
  finished_at: string | null;
  outcome: string | null;
  status: number | null;
  exit_code: number | null;
  signal: number | null;
  error: string | null;
}

interface Run {
  id: string;
  job: string;
  state: string;
  reason: string | null;
  error: string | null;
  paused: boolean;
  trigger: string;
  pool: string;
  due_at: string;
  started_at: string | null;
  finished_at: string | null;
  late_ms: number | null;
  next_attempt_at: string | null;
  silent_since?: string | null;
  count: number | null;
  through: string | null;
  step?: number;
  step_names?: (string | null)[];
  waiting_until?: string;
  items?: ItemCounts[];
  parent?: string;
  item?: number;
  attempts: Attempt[];
}

interface ItemCounts {
  step: number;
  count: number;
  succeeded: number;
  failed: number;
}

interface Neighbour {
  id: string;
  state: string | null;
  last_run_state: string | null;
  met?: boolean;
}

interface Neighbours {
  follows: Neighbour[];
  followers: Neighbour[];
}

interface Job {
  id: string;
  description?: string;
  labels?: Record<string, string>;
  at?: string;
  every?: string;
  cron?: string;
  times?: number;
  command?: unknown;
  heartbeat?: { within: string };
  ping?: string | { hidden: true };
  pinged_at?: string | null;
  steps?: { command?: unknown }[];
  paused_until: string | null;
  state: string;
  cancelled_by: string | null;
  summary: string;
  next_run_at: string | null;
  last_run: Omit<Run, 'attempts'> | null;
  recent?: Pick<Run, 'state'>[];
  set: string | null;
  version: number;
  created_at: string;
  updated_at: string;
  effective: {
    pool: string;
    key: string | null;
    timeout: string;
    retry: { attempts: number; backoff: string };
    mode: string | null;
    timezone: string | null;
    grid_at: string | null;
    runs_counted: number;
    missed: string;
    overlap: string;
    keep: string;
    steps: { name: string | null; pool: string }[] | null;
    fault: string | null;
  };
}

interface TimelineRow extends Pick<Job, 'id' | 'state' | 'summary' | 'created_at'> {
  runs: Pick<Run, 'id' | 'state' | 'due_at' | 'started_at' | 'finished_at'>[];
  has_earlier: boolean;
  next: string[];
  has_later: boolean;
}

interface Backlog {
  keys: { key: string | null; queued: number }[];
  counted: number;
}

interface Preview {
  summary: string;
  timezone: string;
  next: string[];
  local: string[];
  warnings: string[];
}

interface Explanation {
  verdict: string;
  detail: string;
  run: Omit<Run, 'attempts'> | null;
}

interface SetChanges {
  created: string[];
  changed: { id: string; fields: Record<string, { from: unknown; to: unknown }> }[];
  removed: string[];
  unchanged: string[];
  warnings: string[];
  lines?: CrontabLine[];
}

interface CrontabLine {
  line: number;
  id: string;
  summary: string;
  timezone: string | null;
  jitter: string | null;
  user: string;
  command: string;
  stdin: string | null;
}

interface KeyLimits {
  key: string;
  concurrency: number | null;
  rate: string | null;
  paused: boolean;
}

interface HeldKey {
  key: string;
  holds: 'key' | 'path' | 'origin';
  path: string | null;
  reason: string;
  until: string | null;
  queued: number;
  running: number;
}

interface Agent {
  name: string;
  state: string;
  running: number;
  slots: number;
  version: string;
  seen_at: string | null;
}

interface Pool {
  name: string;
  kind: string;
  size: number | null;
  core: number | null;
  max: number;
  keep_alive: string | null;
  queue_capacity: number;
  rate: string | null;
  per_key: Pick<KeyLimits, 'concurrency' | 'rate'>;
  public_only?: boolean;
  built_in: boolean;
  paused_until: string | null;
  state: string;
  stats: Record<'running' | 'queued' | 'retrying' | 'succeeded' | 'failed' | 'rejected', number> & {
    oldest_queued_ms: number | null;
  };
  workers: { name: string; run: string | null; job: string | null; started_at: string | null }[];
  agents?: Agent[];
  keys: KeyLimits[];
  held_keys: HeldKey[];
  advice: {
    size_cpus_allow: number | null;
    size_arrivals_need: number | null;
    samples: number;
  } | null;
}

interface Bucket {
  at: string;
  succeeded: number;
  failed: number;
  skipped: number;
  late_p50_ms: number | null;
  late_p99_ms: number | null;
}

interface Rights {
  name: string;
  role: Role;
  pools: string[] | null;
  prefix: string | null;
}

interface Token extends Rights {
  roles: string[];
  made_by: string | null;
  created_at: string;
  expires_at: string | null;
}

interface Secret {
  name: string;
  origins: string[];
  pools: string[];
  updated_at: string;
  rotating_until: string | null;
}

interface AuditEntry {
  at: string;
  token: string;
  action: string;
  target: string | null;
  detail: string | null;
}

interface ServerNode {
  name: string;
  state: string;
  version: string;
  started_at: string;
  allow_commands: boolean;
  running: number;
}

interface Status {
  version: string;
  time: string;
  node: string;
  can_write: boolean;
  stopping: boolean;
  disk_nearly_full: boolean;
  token: Token;
  nodes: ServerNode[];
  jobs: Record<string, number>;
  runs: Record<string, number>;
  lateness: { p50_ms: number | null; p99_ms: number | null };
}

interface Alert {
  name: string;
  job: string;
  description?: string;
  on: string[];
  labels?: Record<string, string>;
  jobs?: string[];
  prefix?: string;
  set?: string;
  pool?: string;
  last_delivery: { at: string; delivered: boolean; error: string | null; run: string } | null;
}

interface AlertTest {
  delivered: boolean;
  error: string | null;
  status: number | null;
  output: string;
}

interface Calendar {
  name: string;
  description?: string;
  except: string[];
  timezone: string;
  labels?: Record<string, string>;
}
