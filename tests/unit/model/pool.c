#include "tests/unit/model/json_support.h"

#include "scheduler/model/catalog.h"
#include "scheduler/model/parse/pool.h"

#define CPUS 4

static dw_pool *sound_pool(const char *name, dw_json_span body)
{
    g_auto(dw_faults) faults = { 0 };
    dw_pool *pool = NULL;
    dw_error err;
    dw_status status = dw_parse_pool(name, body, CPUS, &pool, &faults, &err);
    ck_assert_msg(status == DW_OK, "%s: %s", body.text, err.message);
    return pool;
}

static GString *view_of(dw_pool_report report, const GArray *threads)
{
    g_autoptr(GArray) none = g_array_new(false, false, 1);
    report.busy = report.busy ? report.busy : none;
    report.agents = none;
    report.held_keys = report.held_keys ? report.held_keys : none;
    report.overrides = report.overrides ? report.overrides : none;
    GString *out = g_string_new(NULL);
    dw_view_pool(out, NULL, &report, threads ? threads : none);
    return out;
}

static const struct {
    const char *text, *patch;
    dw_pool_kind kind;
    int core, max;
} shapes[] = {
    { "{'kind':'fixed','size':3}", "{}", DW_POOL_FIXED, 3, 3 },
    { "{'size':3}", "{}", DW_POOL_FIXED, 3, 3 },
    { "{'kind':'Scheduled','max':2}", "{}", DW_POOL_FIXED, 2, 2 },
    { "{'kind':'fixed','core':2,'max':5}", "{}", DW_POOL_FIXED, 2, 5 },
    { "{'kind':'parallel'}", "{}", DW_POOL_PARALLEL, CPUS, CPUS },
    { "{'kind':'parallel','max':2}", "{}", DW_POOL_PARALLEL, 2, 2 },
    { "{'kind':'work_stealing','size':8}", "{}", DW_POOL_WORK_STEALING, 8, 8 },
    { "{'kind':'ELASTIC'}", "{}", DW_POOL_CACHED, 0, 256 },
    { "{'kind':'single','rate':'1/s'}", "{}", DW_POOL_SINGLE, 1, 1 },
    { "{'kind':'immediate'}", "{}", DW_POOL_IMMEDIATE, 0, 1024 },
    { "{'kind':'external','max':5}", "{'max':null}", DW_POOL_EXTERNAL, 0, 1024 },
    { "{'size':3}", "{'size':5}", DW_POOL_FIXED, 5, 5 },
    { "{'size':3}", "{'max':8}", DW_POOL_FIXED, 3, 8 },
    { "{'size':3}", "{'max':2}", DW_POOL_FIXED, 2, 2 },
    { "{'size':3}", "{'core':6}", DW_POOL_FIXED, 6, 6 },
    { "{'size':3}", "{'kind':'scheduled'}", DW_POOL_FIXED, 3, 3 },
    { "{'size':3}", "{'kind':'cached'}", DW_POOL_CACHED, 0, 256 },
    { "{'kind':'fixed','core':2,'max':5}", "{'size':1}", DW_POOL_FIXED, 1, 1 },
    { "{'kind':'cached','core':1,'keep_alive':'1s'}", "{'kind':'immediate'}", DW_POOL_IMMEDIATE, 0,
      1024 },
};

TEST_EACH(a_pool_keeps_its_shape_through_patch_store_and_view, G_N_ELEMENTS(shapes))
{
    g_autoptr(dw_pool) open = sound_pool("p", body_of(shapes[_i].text));
    g_autoptr(dw_pool) old = dw_pool_in_state(open, DW_POOL_DRAINING);
    g_autoptr(dw_pool) patched = NULL;
    g_auto(dw_faults) faults = { 0 };
    dw_error err;
    ck_assert_int_eq(
        dw_parse_pool_patch(old, body_of(shapes[_i].patch), CPUS, &patched, &faults, &err), DW_OK);
    g_autofree char *saved = dw_pool_save(patched);
    g_autoptr(dw_pool) loaded = dw_pool_load("p", saved, CPUS);
    ck_assert_int_eq(loaded->state, DW_POOL_DRAINING);
    g_autoptr(GString) shown = view_of((dw_pool_report){ .pool = loaded }, NULL);
    g_autoptr(dw_pool) put_back = sound_pool("p", dw_json_body(shown->str, shown->len));

    const dw_pool *pools[] = { patched, loaded, put_back };
    for (size_t i = 0; i < G_N_ELEMENTS(pools); i++) {
        ck_assert_int_eq(pools[i]->kind, shapes[_i].kind);
        ck_assert_int_eq(pools[i]->core, shapes[_i].core);
        ck_assert_int_eq(pools[i]->max, shapes[_i].max);
        ck_assert(pools[i]->keep_alive_ms == DW_MINUTE_MS && pools[i]->queue_capacity == 1000000);
    }
}
END_TEST

static const bad_body bad_pools[] = {
    { "[]", "", "an object" },
    { "{}", "/kind", "one of fixed, parallel" },
    { "{'kind':'cahced'}", "/kind", "did you mean 'cached'" },
    { "{'kind':'fixed'}", "/size", "needs a 'size'" },
    { "{'kind':'fixed','size':0}", "/size", "from 1" },
    { "{'kind':'fixed','size':5,'max':3}", "/size", "sets both" },
    { "{'kind':'cached','core':9,'max':3}", "/core", "raise 'max' to at least 9" },
    { "{'kind':'cached','size':3}", "/size", "set 'max'" },
    { "{'kind':'cached','max':20000}", "/max", "'immediate'" },
    { "{'kind':'single','max':2}", "/max", "use the kind 'fixed'" },
    { "{'kind':'single','per_key':{'concurrency':1}}", "/per_key", "strictly in order" },
    { "{'kind':'immediate','core':2}", "/core", "set only 'max'" },
    { "{'kind':'external','keep_alive':'1s'}", "/keep_alive", "set only 'max'" },
    { "{'size':1,'rate':100}", "/rate", "'100/s'" },
    { "{'size':1,'rate':'0/s'}", "/rate", "'100/s'" },
    { "{'size':1,'rate':'1/month'}", "/rate", "'100/s'" },
    { "{'size':1,'per_key':{'paused':true}}", "/per_key/paused", "unknown field" },
    { "{'kind':'external','public_only':true}", "/public_only", "only 'http' actions" },
};

TEST_EACH(nonsense_gets_a_fault_that_says_what_would_work, G_N_ELEMENTS(bad_pools))
{
    g_auto(dw_faults) faults = { 0 };
    dw_pool *pool;
    dw_error err;
    assert_only_fault(dw_parse_pool("p", body_of(bad_pools[_i].text), CPUS, &pool, &faults, &err),
                      &faults, &bad_pools[_i]);
}
END_TEST

TEST(a_bad_name_and_a_damaged_pool_are_refused)
{
    g_auto(dw_faults) faults = { 0 };
    dw_pool *pool;
    dw_error err;
    assert_only_fault(dw_parse_pool("a,b", body_of("{'size':1}"), CPUS, &pool, &faults, &err),
                      &faults, &(bad_body){ "a,b", "", "1 to 200" });
    ck_assert_ptr_null(dw_pool_load("p", "{", CPUS));
    ck_assert_ptr_null(dw_pool_load("p", quoted("{'state':'x','settings':{'size':1}}"), CPUS));
}
END_TEST

static const char *const rates[][2] = {
    { "100/s", "100/s" },   { " 30 / Minute", "30/m" }, { "5/10s", "5/10s" },
    { "1/90m", "1/1h30m" }, { "1000/hour", "1000/h" },
};

TEST_EACH(key_limits_are_stored_and_read_back, G_N_ELEMENTS(rates))
{
    g_autofree char *text = g_strdup_printf("{'rate':'%s','paused':true}", rates[_i][0]);
    dw_key_limits limits, loaded;
    ck_assert(dw_key_limits_load(quoted(text), &limits));
    g_autofree char *saved = dw_key_limits_save(&limits);
    ck_assert(strstr(saved, rates[_i][1]) && dw_key_limits_load(saved, &loaded));
    ck_assert(loaded.paused && loaded.concurrency == 0 && loaded.rate.count == limits.rate.count);
    ck_assert_int_eq(loaded.rate.period_ms, limits.rate.period_ms);
}
END_TEST

static GArray *array_of(const void *items, guint size, guint count)
{
    return g_array_append_vals(g_array_new(false, false, size), items, count);
}

TEST(a_pool_shows_its_workers_keys_and_advice)
{
    g_autoptr(dw_pool) pool = sound_pool(
        "p", body_of("{'kind':'elastic','max':9,'keep_alive':'90s','per_key':{'rate':'2/s'}}"));
    g_autoptr(GArray) threads = array_of((int[]){ 1, 2, 4 }, sizeof(int), 3);
    g_autoptr(GArray) busy =
        array_of(&(dw_busy_worker){ 2, "p-2", "j", { "r" }, NOW_MS }, sizeof(dw_busy_worker), 1);
    g_autoptr(GArray) held = array_of(
        &(dw_held_key){ .status = { "k", DW_KEY_HELD, NOW_MS, 5, 0 } }, sizeof(dw_held_key), 1);
    g_autoptr(GArray) overrides =
        array_of(&(dw_key_override){ "o", { .concurrency = 2 } }, sizeof(dw_key_override), 1);
    dw_pool_report report = {
        .pool = pool,
        .running = 1,
        .oldest_queued_ms = DW_UNSET_MS,
        .steals = 7,
        .cpus = CPUS,
        .usage = { .attempts = 10, .elapsed_ms = 55, .cpu_ms = 5, .arrivals_per_second = 100 },
        .busy = busy,
        .held_keys = held,
        .overrides = overrides,
    };
    g_autoptr(GString) shown = view_of(report, threads);
    assert_json(shown->str,
                "{'name':'p','kind':'elastic','size':null,'core':0,'max':9,'keep_alive':'90s',"
                "'queue_capacity':1000000,'rate':null,'public_only':false,"
                "'per_key':{'concurrency':null,'rate':'2/s'},"
                "'built_in':false,'state':'open','paused_until':null,'stats':{'workers':3,'running'"
                ":1,'queued':0,"
                "'retrying':0,'oldest_queued_ms':null,'succeeded':0,'failed':0,'rejected':0,"
                "'steals':7},'workers':[{'name':'p-1','run':null,'job':null,'started_at':null},"
                "{'name':'p-2','run':'r','job':'j','started_at':'2027-01-01T00:00:00.000Z'},"
                "{'name':'p-4','run':null,'job':null,'started_at':null}],"
                "'agents':[],'keys':[{'key':'o','concurrency':2,'rate':null,'paused':false}],"
                "'held_keys':[{'key':'k','holds':'key','path':null,'reason':'retry_after','queued':"
                "5,'running':0,"
                "'until':'2027-01-01T00:00:00.000Z'}],"
                "'advice':{'size_cpus_allow':44,'size_arrivals_need':6,'cpus':4,'wait_ms':50,"
                "'cpu_ms':5,'arrivals_per_second':100,'samples':10}}");

    g_autoptr(GString) unmeasured = view_of((dw_pool_report){ .pool = pool, .cpus = CPUS }, NULL);
    assert_member(unmeasured->str, "advice",
                  "{'size_cpus_allow':null,'size_arrivals_need':null,'cpus':4,'wait_ms':null,"
                  "'cpu_ms':null,'arrivals_per_second':0,'samples':0}");
}
END_TEST

TEST(a_stopped_pool_is_closing_while_attempts_run)
{
    ck_assert_str_eq(dw_pool_state_word(DW_POOL_PAUSED, 1), "paused");
    ck_assert_str_eq(dw_pool_state_word(DW_POOL_DRAINING, 0), "closing");
    ck_assert_str_eq(dw_pool_state_word(DW_POOL_CANCELLING, 0), "closing");
    ck_assert_str_eq(dw_pool_state_word(DW_POOL_STOPPED, 1), "closing");
    ck_assert_str_eq(dw_pool_state_word(DW_POOL_STOPPED, 0), "closed");
}
END_TEST

/* The built-in pools, and "shut", which is shut down. */
static dw_catalog *new_catalog(bool allow_commands)
{
    g_autoptr(GPtrArray) pools = dw_pools_built_in(CPUS);
    g_autoptr(dw_pool) open = sound_pool("shut", body_of("{'size':1}"));
    g_ptr_array_add(pools, dw_pool_in_state(open, DW_POOL_STOPPED));
    return dw_catalog_new(pools, allow_commands);
}

static const struct {
    const char *job;
    dw_status status;
    const char *pointer, *gist;
} unfit[] = {
    { "{'task':1,'pool':'task'}", DW_INVALID, "/pool", "did you mean 'tasks'" },
    { "{'task':1,'pool':'single'}", DW_INVALID, "/pool", "an external pool, such as 'tasks'" },
    { "{'command':'x','pool':'http'}", DW_INVALID, "/pool", "such as 'commands'" },
    { "{'steps':[{'task':1}],'pool':'zzz'}", DW_INVALID, "/pool", "alerts, commands, http" },
    { "{'steps':[{'task':1},{'http':'http://h','pool':'tasks'}]}", DW_INVALID, "/steps/1/pool",
      "cannot run" },
    { "{'steps':[{'task':1},{'command':'x','pool':'shut'}]}", DW_CONFLICT, NULL, "resume" },
};

TEST_EACH(the_catalog_refuses_unfit_pools, G_N_ELEMENTS(unfit))
{
    g_autoptr(dw_catalog) catalog = new_catalog(true);
    g_auto(dw_submission) job = sound_job(unfit[_i].job);
    dw_error err;
    ck_assert_int_eq(dw_catalog_check(catalog, job.spec, &err), unfit[_i].status);
    ck_assert_pstr_eq(err.pointer, unfit[_i].pointer);
    assert_mentions(err.message, unfit[_i].gist);
}
END_TEST

TEST(steps_fall_back_to_their_default_pools)
{
    g_autoptr(dw_catalog) catalog = new_catalog(true);
    g_auto(dw_submission) job = sound_job("{'steps':[{'command':'x'},{'http':'http://h','pool':"
                                          "'single'},{'task':1},{'command':'x'}]}");
    const char *const expected[] = { "commands", "single", "tasks", "single" };
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        ck_assert_str_eq(dw_catalog_place(catalog, &job.spec->steps[i])->name, expected[i]);
    dw_error err;
    ck_assert_int_eq(dw_catalog_check(catalog, job.spec, &err), DW_OK);

    g_autoptr(dw_catalog) strict = new_catalog(false);
    ck_assert_int_eq(dw_catalog_check(strict, job.spec, &err), DW_FORBIDDEN);
    assert_mentions(err.message, "--allow-commands");
}
END_TEST
