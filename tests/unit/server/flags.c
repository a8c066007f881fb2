#include "server/flags.h"

#include "tests/unit/suite.h"

/* Arguments are separated by spaces, and variables by semicolons. */
static dw_status parse(dw_flag_group group, const char *line, const char *variables,
                       dw_flags *flags, dw_error *err)
{
    g_auto(GStrv) arguments = g_strsplit(line, " ", -1);
    g_auto(GStrv) environment = g_strsplit(variables, ";", -1);
    return dw_flags_parse(group, arguments, environment, flags, err);
}

static dw_flags serve_flags(const char *line, const char *variables)
{
    dw_flags flags = { 0 };
    dw_error err = { 0 };
    ck_assert_msg(parse(DW_SERVE_FLAGS, line, variables, &flags, &err) == DW_OK, "%s", err.message);
    return flags;
}

TEST(flags_have_defaults)
{
    g_auto(dw_flags) flags = serve_flags("", "DUEWHEEL_LISTEN=;DUEWHEEL_JOB=of-a-parent");
    g_autofree char *url = dw_address_url(flags.listen);
    ck_assert_str_eq(url, "http://127.0.0.1:8421");
    ck_assert(!flags.allow_commands && !flags.data && !flags.token && !flags.zone && !flags.proxy);
    ck_assert_int_eq(flags.keep_ms, 7 * DW_DAY_MS);
    ck_assert_int_eq(flags.shutdown_grace_ms, 8 * DW_SECOND_MS);
    ck_assert_int_eq(flags.max_connections, 2048);
    ck_assert_int_eq(flags.max_workers, 1024);
}
END_TEST

TEST(flag_takes_its_value_in_either_form_and_the_last_counts)
{
    g_auto(dw_flags) flags = serve_flags(
        "--data a --data=b=c --allow-commands --listen [::]:0 --timezone Europe/Berlin", "");
    ck_assert_str_eq(flags.data, "b=c");
    ck_assert(flags.allow_commands);
    ck_assert_str_eq(dw_zone_name(flags.zone), "Europe/Berlin");
    g_autofree char *url = dw_address_url(dw_address_for_client(flags.listen));
    ck_assert_str_eq(url, "http://[::1]:0");
}
END_TEST

TEST(variables_are_read_as_env_files_leave_them)
{
    g_auto(dw_flags) flags = serve_flags(
        "", "DUEWHEEL_ALLOW_COMMANDS=True\r;DUEWHEEL_MAX_WORKERS= 7 ;DUEWHEEL_TOKEN=t\r");
    ck_assert(flags.allow_commands);
    ck_assert_int_eq(flags.max_workers, 7);
    ck_assert_str_eq(flags.token, "t");
}
END_TEST

TEST(flag_wins_over_its_variable)
{
    g_auto(dw_flags) flags =
        serve_flags("--allow-commands=false --keep 1h --token-file f",
                    "DUEWHEEL_ALLOW_COMMANDS=true;DUEWHEEL_KEEP=nonsense;DUEWHEEL_TOKEN=t");
    ck_assert(!flags.allow_commands);
    ck_assert_int_eq(flags.keep_ms, DW_HOUR_MS);
    ck_assert_str_eq(flags.token_file, "f");
    ck_assert_ptr_null(flags.token);
}
END_TEST

static const struct {
    const char *line, *variables, *complaint;
} refusals[] = {
    { "--lisen :1", "", "did you mean \"--listen\"" },
    { "--allow-commands false", "", "unexpected argument \"false\"" },
    { "--data", "", "--data needs a value" },
    { "--data --allow-commands", "", "--data needs a value" },
    { "--listen 8421", "", "HOST:PORT" },
    { "--listen :8421", "", "HOST:PORT" },
    { "--listen ::1:8421", "", "HOST:PORT" },
    { "--listen http://localhost:8421", "", "HOST:PORT" },
    { "--listen localhost:65536", "", "0 to 65535" },
    { "--keep 7", "", "--keep: " },
    { "--max-workers 0", "", "--max-workers: must be a whole number from 1" },
    { "--timezone Mars/Olympus", "", "Mars/Olympus" },
    { "--proxy nonsense", "", "--proxy: must be a URL" },
    { "--allow-net ::1,a.test", "", "--allow-net: must be an address or a range" },
    { "", "DUEWHEEL_DENY_NET=::1, 10.0.0.1/8", "DUEWHEEL_DENY_NET: write 10.0.0.0/8" },
    { "", "DUEWHEEL_ALLOW_COMMANDS=maybe", "DUEWHEEL_ALLOW_COMMANDS: must be true or false" },
    { "", "DUEWHEEL_TOKEN=t;DUEWHEEL_TOKEN_FILE=f", "unset one" },
};

TEST_EACH(bad_flag_is_refused_by_name, G_N_ELEMENTS(refusals))
{
    g_auto(dw_flags) flags = { 0 };
    dw_error err;
    ck_assert_int_eq(parse(DW_SERVE_FLAGS, refusals[_i].line, refusals[_i].variables, &flags, &err),
                     DW_INVALID);
    ck_assert_msg(strstr(err.message, refusals[_i].complaint), "%s", err.message);
}
END_TEST

TEST(subcommand_minds_only_its_own_flags)
{
    g_auto(dw_flags) flags = { 0 };
    dw_error err;
    const char *variables = "DUEWHEEL_LISTEN=0.0.0.0:9;DUEWHEEL_KEEP=nonsense";
    ck_assert_int_eq(parse(DW_HEALTH_FLAGS, "", variables, &flags, &err), DW_OK);
    ck_assert_int_eq(flags.listen.port, 9);
    ck_assert_int_eq(parse(DW_HEALTH_FLAGS, "--keep 1d", "", &flags, &err), DW_INVALID);
}
END_TEST

TEST(list_takes_several_values_and_repeats)
{
    g_auto(dw_flags) flags = serve_flags("--jobs a b --allow-commands --jobs=c:d",
                                         "DUEWHEEL_JOBS=e;DUEWHEEL_CRONTAB=f: g:");
    ck_assert_int_eq(flags.job_files->len, 3);
    ck_assert_str_eq(flags.job_files->pdata[2], "c:d");
    ck_assert_int_eq(flags.crontabs->len, 2);
    ck_assert_str_eq(flags.crontabs->pdata[1], "g");
}
END_TEST
