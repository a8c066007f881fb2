/* All the processes of a command: those in the session that its first one leads, whatever their
 * process group. Only system calls are used, so the guardian may call these. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef bool dw_session_filter(pid_t session, const void *context);
/* False if it has no room. */
typedef bool dw_session_adder(pid_t session, void *context);

/* su, runuser and sudo run their command in a new session, which the user never asked for. This
 * passes each such inner session of the wanted ones to `add`, after which `is_wanted` has to accept
 * it. Call it before a signal: once su has ended, nothing links the two sessions. */
void dw_sessions_add_inner(dw_session_filter *is_wanted, dw_session_adder *add, void *context);

/* Sends the signal, which may be 0, to each process of the wanted sessions. Gives how many of them
 * were running, or -1 if /proc cannot be read. Zombies do not count, so the caller can keep a
 * session's id its own by not reaping the leader. */
int dw_sessions_signal(dw_session_filter *is_wanted, const void *context, int signal);

/* The same for one session. Says whether a process was running; true if that cannot be told. */
bool dw_session_signal(pid_t session, int signal);
