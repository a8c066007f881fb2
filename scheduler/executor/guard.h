/* Which addresses a request may go to: pure functions. */
#pragma once

#include "scheduler/base/error.h"

#include <netinet/in.h>

/* An IPv4 address is in its mapped form, ::ffff:a.b.c.d. */
typedef struct in6_addr dw_ip;

typedef struct {
    dw_ip start;
    int prefix; /* Of all 128 bits. */
    bool allows;
} dw_net_rule;

/* Without brackets. */
bool dw_ip_parse(const char *text, dw_ip *ip);
/* The address is AF_INET or AF_INET6. */
dw_ip dw_ip_of_socket(const struct sockaddr *address);

/* Reads a range such as 10.0.0.0/8 or fd00::/8, or one address. */
DW_CHECKED dw_status dw_net_rule_parse(const char *text, bool allows, dw_net_rule *rule,
                                       dw_error *err);

/* DW_FORBIDDEN if the address is denied, or the IPv4 address that it leads to. `rules` are the
 * user's dw_net_rule, or NULL. They outrank the default rules of the same length, but never open
 * anything to a `public_only` pool. */
DW_CHECKED dw_status dw_guard_check(const GArray *rules, bool public_only, dw_ip ip, dw_error *err);

/* The same for a URL that goes through a proxy, which looks names up itself. */
DW_CHECKED dw_status dw_guard_check_proxied(const GArray *rules, bool public_only, const char *url,
                                            dw_error *err);
