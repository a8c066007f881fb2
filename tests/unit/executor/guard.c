/* The guard as a pure function: nothing here opens a socket. */
#include "scheduler/executor/guard.h"
#include "tests/unit/suite.h"

/* Ranges with spaces between them: +RANGE allows, -RANGE denies. */
static GArray *rules_of(const char *text)
{
    GArray *rules = g_array_new(false, false, sizeof(dw_net_rule));
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word; word++) {
        dw_net_rule rule;
        dw_error err;
        ck_assert_int_eq(dw_net_rule_parse(*word + 1, **word == '+', &rule, &err), DW_OK);
        g_array_append_val(rules, rule);
    }
    return rules;
}

static void assert_verdict(dw_status status, const dw_error *err, const char *subject,
                           const char *complaint)
{
    ck_assert_msg(status == (complaint ? DW_FORBIDDEN : DW_OK), "%s got status %d", subject,
                  status);
    if (complaint)
        ck_assert_msg(strstr(err->message, complaint), "%s", err->message);
}

/* `complaint` is NULL for addresses that pass. */
static void assert_each(const char *rule_text, bool public_only, const char *addresses,
                        const char *complaint)
{
    g_autoptr(GArray) rules = rules_of(rule_text);
    g_auto(GStrv) each = g_strsplit(addresses, " ", -1);
    for (char **address = each; *address; address++) {
        dw_ip ip;
        dw_error err;
        ck_assert_msg(dw_ip_parse(*address, &ip), "%s", *address);
        assert_verdict(dw_guard_check(rules, public_only, ip, &err), &err, *address, complaint);
    }
}

#define DENIED_BY_DEFAULT                                                                          \
    "169.254.0.0 169.254.169.254 169.254.255.255 fe80:: febf:ffff::1 100.100.100.200 "             \
    "168.63.129.16 192.0.0.192 fd00:ec2::254 fd20:ce::254"
#define WRAPPED_LINK_LOCAL                                                                         \
    "::ffff:169.254.1.2 ::169.254.1.2 ::ffff:0:169.254.1.2 64:ff9b::169.254.1.2 "                  \
    "64:ff9b:1::169.254.1.2 2002:a9fe:102::1 2001::5601:fefd"
#define PRIVATE                                                                                    \
    "0.0.0.0 127.0.0.1 127.255.255.255 10.0.0.1 100.64.0.0 100.127.255.255 172.16.0.0 "            \
    "172.31.255.255 192.168.1.1 198.19.0.1 203.0.113.1 224.0.0.1 255.255.255.255 :: ::1 fc00::1 "  \
    "fec0::1 ff02::1 2001:db8::1 ::ffff:127.0.0.1 64:ff9b::10.0.0.1 2002:c0a8:101::1"
#define PUBLIC                                                                                     \
    "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 169.253.255.255 169.255.0.0 "               \
    "172.15.255.255 172.32.0.0 223.255.255.255 2a00::1 ::ffff:11.0.0.0 64:ff9b::11.0.0.0"

TEST(only_link_local_and_metadata_addresses_are_denied_by_default)
{
    assert_each("", false, DENIED_BY_DEFAULT " " WRAPPED_LINK_LOCAL, "--allow-net");
    assert_each("", false, PRIVATE " " PUBLIC, NULL);
}
END_TEST

TEST(public_only_lets_only_public_addresses_through_whatever_is_allowed)
{
    assert_each("+0.0.0.0/0 +::/0 +127.0.0.1 +169.254.169.254", true,
                PRIVATE " " DENIED_BY_DEFAULT " " WRAPPED_LINK_LOCAL, "public_only");
    assert_each("", true, PUBLIC, NULL);
    assert_each("-11.0.0.0/8", true, "11.0.0.1", "--deny-net 11.0.0.0/8");
}
END_TEST

static const struct {
    const char *rules, *passed, *denied, *complaint;
} rulings[] = {
    { "-10.0.0.0/8 +10.1.0.0/16", "10.1.2.3 11.0.0.0", "10.0.0.0 10.2.0.0", "net 10.0.0.0/8" },
    { "-10.1.2.3 +10.0.0.0/8", "10.1.2.2 10.1.2.4", "10.1.2.3", "net 10.1.2.3/32" },
    { "+10.0.0.0/9 -10.0.0.0/9", "10.128.0.0", "10.127.255.255", "net 10.0.0.0/9" },
    { "-10.0.0.0/9 +10.0.0.0/9", "10.128.0.0", "10.127.255.255", "net 10.0.0.0/9" },
    { "-127.0.0.0/8", "::1", "::ffff:127.0.0.1 0.0.0.0 64:ff9b::7f00:1", "net 127.0.0.0/8" },
    { "-::ffff:10.0.0.0/104", "11.0.0.0", "10.0.0.1", "net 10.0.0.0/8" },
    { "-::1", "127.0.0.1", "::1 ::", "net ::1/128" },
    { "-::/0 +fd00::/8", "10.0.0.1 fd12::1", "::1 2a00::1", "net ::/0" },
    { "-0.0.0.0/0", "::1 2a00::1", "10.0.0.1 ::ffff:11.0.0.0", "net 0.0.0.0/0" },
    { "+0.0.0.0/0 +169.254.1.0/24", "169.254.1.2", "169.254.2.1", "--allow-net" },
    { "+169.254.0.0/16 +100.100.100.200", "169.254.2.1 100.100.100.200", "fe80::1", "--allow-net" },
};

TEST_EACH(the_longest_prefix_wins_and_deny_wins_ties, G_N_ELEMENTS(rulings))
{
    assert_each(rulings[_i].rules, false, rulings[_i].passed, NULL);
    assert_each(rulings[_i].rules, false, rulings[_i].denied, rulings[_i].complaint);
}
END_TEST

static const struct {
    const char *url;
    bool public_only;
    const char *complaint;
} proxied[] = {
    { "http://a.test/", false, NULL },
    { "http://a.test/", true, "only the proxy knows" },
    { "http://11.0.0.0/", true, NULL },
    { "http://0x7f.1:81/", true, "127.0.0.1 is not a public" },
    { "http://a.test@169.254.1.2/", false, "link-local" },
    { "http://2851995906/", false, "169.254.1.2 is a link-local" },
    { "https://[::ffff:a9fe:102]/", false, "169.254.1.2 is a link-local" },
    { "http://[fe80::1%25eth0]/", false, "link-local" },
};

TEST_EACH(behind_a_proxy_the_address_in_the_url_is_judged, G_N_ELEMENTS(proxied))
{
    dw_error err;
    dw_status status = dw_guard_check_proxied(NULL, proxied[_i].public_only, proxied[_i].url, &err);
    assert_verdict(status, &err, proxied[_i].url, proxied[_i].complaint);
}
END_TEST

static const char *const bad_ranges[][2] = {
    { "", "an address or a range" },      { "a.test", "an address or a range" },
    { "10/8", "an address or a range" },  { "010.0.0.0/8", "an address or a range" },
    { "10.0.0.0/", "from 0 to 32" },      { "10.0.0.0/33", "from 0 to 32" },
    { "10.0.0.0/-1", "from 0 to 32" },    { "::/129", "from 0 to 128" },
    { "10.1.2.3/8", "write 10.0.0.0/8" }, { "fd00::1/8", "write fd00::/8" },
};

TEST_EACH(a_bad_range_is_refused, G_N_ELEMENTS(bad_ranges))
{
    dw_net_rule rule;
    dw_error err;
    ck_assert_int_eq(dw_net_rule_parse(bad_ranges[_i][0], false, &rule, &err), DW_INVALID);
    ck_assert_msg(strstr(err.message, bad_ranges[_i][1]), "%s", err.message);
}
END_TEST
