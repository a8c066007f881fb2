#include "scheduler/executor/guard.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <string.h>

#define V4_PREFIX 96

#define V4(a, b, c, d, bits)                                                                       \
    .start.s6_addr = { [10] = 0xff, 0xff, a, b, c, d }, .prefix = V4_PREFIX + (bits)
#define V6(bits, ...) .start.s6_addr = { __VA_ARGS__ }, .prefix = (bits)

static const dw_net_rule denied_by_default[] = {
    { V4(169, 254, 0, 0, 16) }, /* Link-local, with most clouds' metadata. */
    { V6(10, 0xfe, 0x80) },
    { V4(100, 100, 100, 200, 32) },                         /* Alibaba Cloud */
    { V4(168, 63, 129, 16, 32) },                           /* Azure */
    { V4(192, 0, 0, 192, 32) },                             /* Oracle Cloud */
    { V6(64, 0xfd, 0x00, 0x0e, 0xc2) },                     /* AWS */
    { V6(128, 0xfd, 0x20, 0x00, 0xce, [14] = 0x02, 0x54) }, /* Google Cloud */
};

static const dw_net_rule public_addresses[] = {
    { V4(0, 0, 0, 0, 8) },
    { V4(10, 0, 0, 0, 8) },
    { V4(100, 64, 0, 0, 10) },
    { V4(127, 0, 0, 0, 8) },
    { V4(169, 254, 0, 0, 16) },
    { V4(172, 16, 0, 0, 12) },
    { V4(192, 0, 0, 0, 24) },
    { V4(192, 0, 2, 0, 24) },
    { V4(192, 168, 0, 0, 16) },
    { V4(198, 18, 0, 0, 15) },
    { V4(198, 51, 100, 0, 24) },
    { V4(203, 0, 113, 0, 24) },
    { V4(224, 0, 0, 0, 3) },
    /* Of IPv6, only global unicast, and the way to IPv4 through NAT64. */
    { V6(0, 0) },
    { V6(3, 0x20), .allows = true },
    { V6(96, 0x00, 0x64, 0xff, 0x9b), .allows = true },
    { V6(23, 0x20, 0x01) },
    { V6(32, 0x20, 0x01, 0x0d, 0xb8) },
    { V6(20, 0x3f, 0xff) },
};

/* IPv6 ranges that a translator or a tunnel delivers to the IPv4 address inside. */
static const struct {
    dw_net_rule range;
    int offset;
    bool is_inverted;
} wrappers[] = {
    { { V6(96, 0) }, .offset = 12 },                                  /* IPv4-compatible */
    { { V6(96, [8] = 0xff, 0xff) }, .offset = 12 },                   /* IPv4-translated */
    { { V6(96, 0x00, 0x64, 0xff, 0x9b) }, .offset = 12 },             /* NAT64 */
    { { V6(48, 0x00, 0x64, 0xff, 0x9b, 0x00, 0x01) }, .offset = 12 }, /* Local NAT64 */
    { { V6(16, 0x20, 0x02) }, .offset = 2 },                          /* 6to4 */
    { { V6(32, 0x20, 0x01) }, .offset = 12, .is_inverted = true },    /* Teredo */
};

static dw_ip map_v4(const void *four_bytes)
{
    dw_ip ip = { .s6_addr = { [10] = 0xff, 0xff } };
    memcpy(ip.s6_addr + 12, four_bytes, 4);
    return ip;
}

static bool is_v4(dw_ip ip)
{
    return IN6_IS_ADDR_V4MAPPED(&ip);
}

static bool is_same(dw_ip one, dw_ip other)
{
    return memcmp(one.s6_addr, other.s6_addr, sizeof one.s6_addr) == 0;
}

bool dw_ip_parse(const char *text, dw_ip *ip)
{
    struct in_addr v4;
    if (inet_pton(AF_INET, text, &v4) != 1)
        return inet_pton(AF_INET6, text, ip) == 1;
    *ip = map_v4(&v4);
    return true;
}

dw_ip dw_ip_of_socket(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET)
        return map_v4(&((const struct sockaddr_in *)address)->sin_addr);
    g_assert(address->sa_family == AF_INET6);
    return ((const struct sockaddr_in6 *)address)->sin6_addr;
}

typedef struct {
    char text[INET6_ADDRSTRLEN];
} ip_text;

static ip_text format(dw_ip ip)
{
    ip_text out;
    inet_ntop(is_v4(ip) ? AF_INET : AF_INET6, ip.s6_addr + (is_v4(ip) ? 12 : 0), out.text,
              sizeof out.text);
    return out;
}

static int prefix_as_written(const dw_net_rule *rule)
{
    return rule->prefix - (is_v4(rule->start) ? V4_PREFIX : 0);
}

static dw_ip first_bits(dw_ip ip, int count)
{
    for (int i = 0; i < 16; i++)
        ip.s6_addr[i] &= 0xff00 >> CLAMP(count - 8 * i, 0, 8);
    return ip;
}

dw_status dw_net_rule_parse(const char *text, bool allows, dw_net_rule *rule, dw_error *err)
{
    const char *slash = strchrnul(text, '/');
    g_autofree char *address = g_strndup(text, (size_t)(slash - text));
    dw_ip ip;
    if (!dw_ip_parse(address, &ip))
        return dw_fail(err, DW_INVALID,
                       "must be an address or a range, as 10.0.0.0/8 or fd00::/8; got \"%.64s\"",
                       text);
    int most = strchr(address, ':') ? 128 : 32;
    guint64 bits = most;
    if (*slash && !g_ascii_string_to_unsigned(slash + 1, 10, 0, most, &bits, NULL))
        return dw_fail(err, DW_INVALID, "the length after %s/ must be from 0 to %d", address, most);
    int prefix = 128 - most + (int)bits;
    *rule = (dw_net_rule){ first_bits(ip, prefix), prefix, allows };
    if (!is_same(rule->start, ip))
        return dw_fail(err, DW_INVALID, "write %s/%d for the range, or %s for the one address",
                       format(rule->start).text, prefix_as_written(rule), address);
    return DW_OK;
}

/* ::/0 is all of IPv6, and none of IPv4. */
static bool holds(const dw_net_rule *rule, dw_ip ip)
{
    return is_v4(rule->start) == is_v4(ip) && is_same(rule->start, first_bits(ip, rule->prefix));
}

/* The longest rule that holds the address, and of two the one that denies; or NULL. */
static const dw_net_rule *best_rule(const dw_net_rule *rules, size_t count, dw_ip ip)
{
    const dw_net_rule *best = NULL;
    for (size_t i = 0; i < count; i++) {
        const dw_net_rule *rule = &rules[i];
        if (holds(rule, ip) && (!best || rule->prefix > best->prefix ||
                                (rule->prefix == best->prefix && !rule->allows)))
            best = rule;
    }
    return best;
}

static dw_status check_one(const GArray *rules, bool public_only, dw_ip ip, dw_error *err)
{
    const dw_net_rule *usual = best_rule(denied_by_default, G_N_ELEMENTS(denied_by_default), ip);
    const dw_net_rule *kind = best_rule(public_addresses, G_N_ELEMENTS(public_addresses), ip);
    if (public_only && (usual || (kind && !kind->allows)))
        return dw_fail(err, DW_FORBIDDEN, "%s is not a public address, and the pool is public_only",
                       format(ip).text);
    const dw_net_rule *own =
        rules ? best_rule(&g_array_index(rules, dw_net_rule, 0), rules->len, ip) : NULL;
    if (usual && (!own || own->prefix < usual->prefix))
        return dw_fail(err, DW_FORBIDDEN,
                       "%s is a link-local or cloud metadata address, which only --allow-net opens",
                       format(ip).text);
    if (own && !own->allows)
        return dw_fail(err, DW_FORBIDDEN, "%s is denied by --deny-net %s/%d", format(ip).text,
                       format(own->start).text, prefix_as_written(own));
    return DW_OK;
}

/* Where a connection to the address ends up. */
static dw_ip destination_of(dw_ip ip)
{
    if (IN6_IS_ADDR_UNSPECIFIED(&ip) || IN6_IS_ADDR_LOOPBACK(&ip))
        return in6addr_loopback;
    if (is_same(ip, map_v4((const uint8_t[4]){ 0 })))
        return map_v4((const uint8_t[]){ 127, 0, 0, 1 });
    for (size_t i = 0; i < G_N_ELEMENTS(wrappers); i++) {
        if (!holds(&wrappers[i].range, ip))
            continue;
        uint32_t inside = 0;
        memcpy(&inside, ip.s6_addr + wrappers[i].offset, sizeof inside);
        return map_v4(&(uint32_t){ wrappers[i].is_inverted ? ~inside : inside });
    }
    return ip;
}

dw_status dw_guard_check(const GArray *rules, bool public_only, dw_ip ip, dw_error *err)
{
    DW_TRY(check_one(rules, public_only, ip, err));
    dw_ip destination = destination_of(ip);
    if (!is_same(destination, ip) && check_one(rules, public_only, destination, err) != DW_OK)
        return dw_fail(err, DW_FORBIDDEN, "%s leads to another address: %s", format(ip).text,
                       err->message);
    return DW_OK;
}

/* libcurl spells out such forms as 0x7f.1, and hands the proxy what it has spelled. */
static bool read_host_address(const char *url, dw_ip *ip)
{
    CURLU *parts = curl_url();
    char *host = NULL;
    curl_url_set(parts, CURLUPART_URL, url, 0);
    curl_url_get(parts, CURLUPART_HOST, &host, 0);
    bool is_address = host && dw_ip_parse(g_strstrip(g_strdelimit(host, "[]", ' ')), ip);
    curl_free(host);
    curl_url_cleanup(parts);
    return is_address;
}

dw_status dw_guard_check_proxied(const GArray *rules, bool public_only, const char *url,
                                 dw_error *err)
{
    dw_ip ip;
    if (read_host_address(url, &ip))
        return dw_guard_check(rules, public_only, ip, err);
    if (public_only)
        return dw_fail(err, DW_FORBIDDEN,
                       "the pool is public_only, and behind --proxy only the proxy knows a name's "
                       "address; put the rule in the proxy instead");
    return DW_OK;
}
