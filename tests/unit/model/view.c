#include "scheduler/model/access.h"
#include "scheduler/time/instant.h"
#include "tests/unit/model/json_support.h"

#include "scheduler/model/names.h"
#include "scheduler/model/result.h"

#define T0 "'2027-01-01T00:00:00.000Z'"
#define T1 "'2027-01-01T00:00:01.000Z'"

static dw_run running_run(void)
{
    return (dw_run){
        .id = 1,
        .job_name = "j",
        .state = DW_RUN_RUNNING,
        .pool = "p",
        .step = 1,
        .attempt = 3,
        .due_at_ms = NOW_MS,
        .jitter_ms = 900,
        .started_at_ms = NOW_MS + 1000,
        .finished_at_ms = DW_UNSET_MS,
        .wake_at_ms = NOW_MS + 1000,
        .attempt_started_at_ms = NOW_MS + 1000,
        .worker = "p-1",
        .node = "n",
        .count = 1,
    };
}

static GString *view_job(dw_job *job, dw_run *last_run)
{
    GString *out = g_string_new(NULL);
    dw_view_job(out, NULL, &(dw_job_report){ job, .last_run = last_run }, dw_server_grant(),
                DW_WEEK_MS, NULL);
    return out;
}

TEST(a_job_shows_what_was_sent_and_what_holds)
{
    g_auto(dw_submission) sent = sound_job("{'id':'a','in':'1s','every':'10s','command':'date'}");
    g_autoptr(dw_job) job = job_of(&sent);
    job->next_due_ms = job->anchor_ms;
    g_autoptr(GString) out = view_job(job, NULL);
    assert_json(out->str,
                "{'id':'a','at':" T1
                ",'every':'10s','command':'date','state':'active','cancelled_by':null,"
                "'paused_until':null,'summary':'Every 10 seconds','next_run_at':" T1
                ",'last_run':null,'set':null,"
                "'version':1,'created_at':" T0 ",'updated_at':" T0 ",'effective':{'pool':'first',"
                "'key':null,'timeout':'1d','retry':{'attempts':1,'backoff':'1s','factor':3,"
                "'max_backoff':'6h','statuses':[]},'on_interrupt':'fail','priority':0,"
                "'mode':'fixed_rate','timezone':null,'grid_at':" T1 ",'runs_counted':0,"
                "'missed':'latest','overlap':'skip',"
                "'keep':'7d','steps':null,'fault':null}}");
}
END_TEST

TEST(each_step_shows_its_pool)
{
    g_auto(dw_submission) sent =
        sound_job("{'steps':[{'task':1},{'task':2},{'name':'c','task':3}]}");
    g_autoptr(dw_job) job = job_of(&sent);
    job->later_pools = g_strdup("second,third");
    g_autoptr(GString) out = view_job(job, NULL);
    assert_mentions(out->str, "'steps':[{'name':null,'pool':'first'");
    assert_mentions(out->str, "{'name':'c','pool':'third','key':null,'timeout':'5m'");
}
END_TEST

static const char *const round_trips[] = {
    "{'http':'http://h'}",
    "{'in':'90s','description':'é \\' \\n','labels':{'a/b':''},'task':{'n':1.10,'z':null}}",
    "{'cron':'0 9 * * mon','at':1900000000,'except':['2027-12-25'],'command':['a','b']}",
    "{'every':'1d','timezone':'Asia/Tokyo','until':'2030-01-01 00:00','task':1}",
    "{'steps':[{'http':{'url':'http://h','json':[1e2]}},{'command':'x','retry':{'factor':2.0}}]}",
    "{'on_start':true,'retry':{'factor':1.1},'http':{'url':'http://h','body':'\\u0000'}}",
};

TEST_EACH(what_is_read_can_be_put_back_unchanged, G_N_ELEMENTS(round_trips))
{
    g_auto(dw_submission) sent = sound_job(round_trips[_i]);
    g_autoptr(dw_job) job = job_of(&sent);
    dw_run run = running_run();
    g_autoptr(GString) out = view_job(job, &run);

    dw_job_context elsewhere = { .zone = dw_zone_utc(), .name = job->name };
    g_auto(dw_faults) faults = { 0 };
    g_auto(dw_submission) again = { 0 };
    dw_error err;
    ck_assert_int_eq(
        dw_parse_job(dw_json_body(out->str, out->len), &elsewhere, &again, &faults, &err), DW_OK);
    ck_assert(dw_spec_equal(sent.spec, again.spec) && dw_spec_same_timing(sent.spec, again.spec));
    ck_assert_int_eq(again.at_ms, job->anchor_is_stated ? job->anchor_ms : DW_UNSET_MS);
    ck_assert_int_eq(again.paused, DW_PAUSED_UNSTATED);
}
END_TEST

TEST(a_run_shows_finished_attempts_and_the_one_in_flight)
{
    dw_run run = running_run();
    dw_attempt refused = { 1,    1,   1,          "p", "p-2", "n", NOW_MS, NOW_MS, DW_REASON_STATUS,
                           true, 503, "bad \xFF", NULL };
    dw_attempt killed = { 1,     2, 1,    "p", "p-2", "n", NOW_MS, NOW_MS, DW_REASON_SIGNAL,
                          false, 9, NULL, NULL };
    g_autoptr(GPtrArray) attempts = g_ptr_array_new();
    g_ptr_array_add(attempts, &refused);
    g_ptr_array_add(attempts, &killed);
    g_autoptr(GString) out = g_string_new(NULL);
    dw_view_run(out, NULL, &run, attempts);
    assert_member(out->str, "late_ms", "100");
    assert_member(out->str, "next_attempt_at", "null");
    assert_member(out->str, "count", "null");
    assert_member(out->str, "attempts",
                  "[{'number':1,'step':1,'pool':'p','worker':'p-2','node':'n','started_at':" T0
                  ",'finished_at':" T0 ",'outcome':'status','status':503,'exit_code':null,"
                  "'signal':null,'error':'bad \uFFFD'},"
                  "{'number':2,'step':1,'pool':'p','worker':'p-2','node':'n','started_at':" T0
                  ",'finished_at':" T0 ",'outcome':'signal','status':null,'exit_code':null,"
                  "'signal':9,'error':null},"
                  "{'number':3,'step':1,'pool':'p','worker':'p-1','node':'n','started_at':" T1
                  ",'finished_at':null,'outcome':null,'status':null,'exit_code':null,"
                  "'signal':null,'error':null}]");

    run.state = DW_RUN_RETRYING;
    dw_view_run(g_string_truncate(out, 0), NULL, &run, NULL);
    assert_member(out->str, "next_attempt_at", T1);
    ck_assert_ptr_null(strstr(out->str, "attempts"));
}
END_TEST

TEST(an_explanation_shows_its_skip_record)
{
    dw_run skip = {
        .job_name = "j",
        .state = DW_RUN_SKIPPED,
        .reason = DW_REASON_MISSED,
        .pool = "p",
        .due_at_ms = NOW_MS,
        .started_at_ms = DW_UNSET_MS,
        .finished_at_ms = NOW_MS + 1000,
        .count = 2,
        .through_ms = NOW_MS + 1000,
    };
    g_autoptr(GString) out = g_string_new(NULL);
    dw_view_explanation(
        out, NULL, &(dw_explanation){ DW_VERDICT_SKIPPED, "why", &skip, DW_UNSET_MS, DW_NEVER_MS });
    g_autofree char *expected = g_strdup_printf(
        "{'verdict':'skipped','detail':'why','previous_due_at':null,'next_due_at':null,'run':{"
        "'id':'%s','job':'j','state':'skipped','reason':'missed','error':null,'paused':false,"
        "'trigger':'schedule',"
        "'pool':'p',"
        "'due_at':" T0 ",'started_at':null,'finished_at':" T1 ",'late_ms':null,"
        "'next_attempt_at':null,'silent_since':null,'count':2,'through':" T1 "}}",
        dw_run_name(&skip).text);
    assert_json(out->str, expected);
}
END_TEST

TEST(a_lease_hands_over_the_task_as_written)
{
    g_auto(dw_submission) sent = sound_job("{'task':{'n':1.10}}");
    dw_run run = running_run();
    run.spec = sent.spec;
    g_autoptr(GBytes) input = g_bytes_new(NULL, 0);
    g_autoptr(GString) out = g_string_new(NULL);
    dw_view_lease(out, NULL, &(dw_lease){ &run, input });
    g_autofree char *expected =
        g_strdup_printf("{'lease':'%s','run':'%s','job':'j','attempt':3,'due_at':" T0
                        ",'task':{'n':1.10},'input':'','expires_at':" T1 ",'timeout_at':'%s'}",
                        dw_lease_name(&run).text, dw_run_name(&run).text,
                        dw_instant_format(run.attempt_started_at_ms + 5 * DW_MINUTE_MS).text);
    ck_assert_str_eq(out->str, quoted(expected));
}
END_TEST

TEST(the_status_counts_by_state)
{
    dw_status_report report = {
        .now_ms = NOW_MS + 1000,
        .started_at_ms = NOW_MS,
        .can_write = true,
        .jobs[DW_JOB_FAILED] = 2,
        .runs[DW_RUN_SKIPPED] = 3,
        .lateness = { 9, 1, 2, 3, 4 },
    };
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(dw_node_report));
    dw_node node = { .name = "m", .version = "9", .started_at_ms = NOW_MS, .seen_at_ms = NOW_MS };
    g_array_append_vals(nodes, &(dw_node_report){ node, .is_silent = true, .running = 4 }, 1);
    dw_view_status(out, NULL, &report, "n", nodes);
    assert_json(out->str, "{'version':'" DW_VERSION "','time':" T1 ",'node':'n','can_write':true,"
                          "'stopping':false,'disk_nearly_full':false,"
                          "'nodes':[{'name':'m','state':'silent','version':'9','started_at':" T0
                          ",'seen_at':" T0 ",'allow_commands':false,'running':4}],"
                          "'jobs':{'active':0,'paused':0,'cancelled':0,'succeeded':0,'failed':2},"
                          "'runs':{'queued':0,'running':0,'retrying':0,'succeeded':0,'failed':0,"
                          "'cancelled':0,'skipped':3,'waiting':0},"
                          "'lateness':{'samples':9,'p50_ms':1,'p90_ms':2,'p99_ms':3,'max_ms':4}}");
}
END_TEST

static const char *const previews[][3] = {
    { "{}", "next", "[" T0 "]" },
    { "{'in':'1s'}", "next", "[" T1 "]" },
    { "{'manual':true}", "next", "[]" },
    { "{'every':'1s','times':1}", "next", "[" T1 "]" },
    { "{'every':'1s','at':5,'count':1}", "next", "[" T1 "]" },
    { "{'cron':'@daily','except':['2027-01-02'],'count':1}", "next",
      "['2027-01-02T23:00:00.000Z']" },
    { "{'cron':'30 2 * * *','after':'2027-03-27 00:00','count':2}", "local",
      "['2027-03-27T02:30:00+01:00','2027-03-28T03:00:00+02:00']" },
};

TEST_EACH(a_preview_lists_the_next_times, G_N_ELEMENTS(previews))
{
    g_auto(dw_faults) faults = { 0 };
    g_auto(dw_preview) preview = { 0 };
    dw_error err;
    ck_assert_int_eq(dw_parse_preview(body_of(previews[_i][0]), server_context().zone, NULL, NOW_MS,
                                      &preview, &faults, &err),
                     DW_OK);
    g_autoptr(GString) out = g_string_new(NULL);
    dw_view_preview(out, NULL, &preview);
    assert_member(out->str, previews[_i][1], previews[_i][2]);
}
END_TEST
