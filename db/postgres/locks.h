/* A store's advisory locks, as the arguments of pg_advisory_lock() and its like. A store is a
 * schema, so the second half of each key is the schema's number. */
#pragma once

#define DW_PG_SCHEMA "(SELECT oid FROM pg_namespace WHERE nspname = current_schema())"

/* Held by the one write transaction, migrations included. */
#define DW_PG_TURN_CLASS "1146570753"
#define DW_PG_TURN DW_PG_TURN_CLASS ", " DW_PG_SCHEMA "::int"
/* Held for as long as a program uses the store. Nodes share it. */
#define DW_PG_PRESENCE "1146570754, " DW_PG_SCHEMA "::int"
