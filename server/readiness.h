/* Tells systemd how the service is doing, if it asked with NOTIFY_SOCKET. */
#pragma once

void dw_notify_ready(void);
void dw_notify_stopping(void);
