#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Whether a process of the group still runs; true if that cannot be told. Zombies do not count,
 * as they would for kill(), so the caller can keep the id its own by not reaping the leader. */
bool dw_process_group_is_alive(pid_t group);
