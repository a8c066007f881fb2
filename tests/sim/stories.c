/* Worlds that are scripted, to pin down one rule each. Every check of checks.h runs in them too. */
#include "scheduler/model/rules/due_times.h"
#include "tests/sim/users.h"

#define HOURLY "{'cron':'0 * * * *','command':'true'"

static int64_t count_runs(dw_sim *sim, int64_t job_id)
{
    return dw_sim_ask(sim, "SELECT count(*) FROM run WHERE job_id = ?1 AND state <> 6", job_id);
}

static int64_t count_skipped(dw_sim *sim, int64_t job_id, dw_reason reason)
{
    return dw_sim_ask(sim, "SELECT sum(count) FROM run WHERE job_id = ?1 AND reason = ?2", job_id,
                      reason);
}

static void stay_down_ms(dw_sim *sim, int64_t duration_ms)
{
    dw_sim_crash(sim);
    dw_sim_advance_ms(sim, duration_ms);
    dw_sim_restart(sim);
}

TEST(a_small_step_back_does_not_repeat_a_run)
{
    g_autoptr(dw_sim) sim = dw_sim_new(0);
    int64_t id = dw_sim_put_job(sim, "a", HOURLY "}");
    dw_sim_advance_ms(sim, 70 * DW_MINUTE_MS);
    dw_sim_step_wall_ms(sim, -30 * DW_MINUTE_MS);
    dw_sim_advance_ms(sim, 30 * DW_MINUTE_MS);
    ck_assert_int_eq(count_runs(sim, id), 1);
}
END_TEST

TEST(after_a_long_step_back_only_due_times_without_a_run_are_run)
{
    g_autoptr(dw_sim) sim = dw_sim_new(0);
    int64_t id = dw_sim_put_job(sim, "a", HOURLY "}");
    dw_sim_advance_ms(sim, 3 * DW_HOUR_MS); /* 01:00, 02:00 and 03:00. */
    dw_sim_step_wall_ms(sim, -5 * DW_HOUR_MS);
    dw_sim_advance_ms(sim, 6 * DW_HOUR_MS); /* 23:00, 00:00 and 04:00. */
    ck_assert_int_eq(count_runs(sim, id), 6);
}
END_TEST

TEST(a_clock_that_was_a_year_ahead_neither_ends_nor_silences_a_series)
{
    g_autoptr(dw_sim) sim = dw_sim_new(0);
    int64_t limited = dw_sim_put_job(sim, "a", HOURLY ",'until':'2027-02-01T00:00:00Z'}");
    int64_t endless = dw_sim_put_job(sim, "b", "{'every':'1h','command':'true'}");
    dw_sim_step_wall_ms(sim, 365 * DW_DAY_MS);
    dw_sim_advance_ms(sim, 10 * DW_MINUTE_MS);
    dw_sim_step_wall_ms(sim, -365 * DW_DAY_MS);
    dw_sim_advance_ms(sim, 2 * DW_HOUR_MS);
    ck_assert_int_eq(count_runs(sim, limited), 2);
    ck_assert_int_eq(count_runs(sim, endless), 3);
}
END_TEST

TEST(until_takes_effect_an_hour_after_a_long_jump)
{
    g_autoptr(dw_sim) sim = dw_sim_new(0);
    dw_sim_put_job(sim, "a", HOURLY ",'until':'2027-02-01T00:00:00Z'}");
    dw_sim_step_wall_ms(sim, 365 * DW_DAY_MS);
    dw_sim_advance_ms(sim, DW_HOUR_MS - 1);
    g_autoptr(dw_job) in_doubt = dw_sim_stored_job(sim, "a");
    ck_assert_int_eq(in_doubt->state, DW_JOB_ACTIVE);
    dw_sim_advance_ms(sim, 1);
    g_autoptr(dw_job) ended = dw_sim_stored_job(sim, "a");
    ck_assert_int_eq(ended->state, DW_JOB_SUCCEEDED);
}
END_TEST

TEST(a_year_of_downtime_leaves_one_skip_record_and_one_run)
{
    g_autoptr(dw_sim) sim = dw_sim_new(0);
    int64_t id = dw_sim_put_job(sim, "a", "{'cron':'* * * * *','command':'true'}");
    stay_down_ms(sim, 365 * DW_DAY_MS);
    ck_assert_int_eq(dw_sim_ask(sim, "SELECT count(*) FROM run WHERE job_id = ?1", id), 2);
    ck_assert_int_eq(count_runs(sim, id), 1);
    ck_assert_int_eq(count_skipped(sim, id, DW_REASON_MISSED), 365 * 24 * 60 - 1);
}
END_TEST

static void hang(dw_sim *sim, dw_sim_flight *flight)
{
    flight->ends_at_mono_ms = sim->mono_ms + 365 * DW_DAY_MS;
}

TEST(a_catch_up_takes_the_newest_ten_thousand_one_at_a_time)
{
    g_autoptr(dw_sim) sim = dw_sim_new(0);
    sim->script = hang;
    int64_t id = dw_sim_put_job(sim, "a",
                                "{'every':'1s','missed':'all','overlap':'allow','command':'true'}");
    stay_down_ms(sim, (DW_BACKLOG_MAX + 500) * DW_SECOND_MS);
    ck_assert_int_eq(count_runs(sim, id), DW_BACKLOG_MAX);
    ck_assert_int_eq(count_skipped(sim, id, DW_REASON_MISSED), 500);
    ck_assert_int_eq(sim->launches, 1);
}
END_TEST

TEST(a_stuck_worker_is_given_up_ten_seconds_past_the_timeout)
{
    g_autoptr(dw_sim) sim = dw_sim_new(0);
    sim->script = hang;
    int64_t id = dw_sim_put_job(sim, "a", "{'pool':'single','timeout':'5s','command':'true'}");
    dw_sim_put_job(sim, "b", "{'pool':'single','command':'true'}");
    dw_sim_advance_ms(sim, 15 * DW_SECOND_MS - 1);
    ck_assert_int_eq(sim->launches, 1);
    dw_sim_advance_ms(sim, 1);
    ck_assert_int_eq(sim->launches, 2);
    ck_assert_int_eq(dw_sim_ask(sim, "SELECT reason FROM run WHERE job_id = ?1", id),
                     DW_REASON_TIMEOUT);
}
END_TEST

TEST_EACH(an_at_most_once_job_runs_once_whatever_became_of_a_failed_commit, 2)
{
    g_autoptr(dw_sim) sim = dw_sim_new(0);
    dw_sim_put_job(sim, "a", "{'in':'1s','command':'true'}");
    sim->disk.next_commit = _i ? DW_COMMIT_IS_LOST : DW_COMMIT_LANDS_BUT_FAILS;
    dw_sim_advance_ms(sim, DW_SECOND_MS);
    ck_assert_int_eq(sim->launches, 0);
    dw_sim_advance_ms(sim, 5 * DW_SECOND_MS);
    g_autoptr(dw_job) job = dw_sim_stored_job(sim, "a");
    ck_assert_int_eq(job->state, DW_JOB_SUCCEEDED);
    ck_assert_int_eq(sim->launches, 1);
}
END_TEST

TEST(ten_interruptions_spend_no_attempt)
{
    g_autoptr(dw_sim) sim = dw_sim_new(0);
    sim->script = hang;
    dw_sim_put_job(sim, "a", "{'http':'http://a.test/','retry':{'attempts':1}}");
    for (int i = 0; i < 12; i++)
        stay_down_ms(sim, 1);
    g_autoptr(dw_job) job = dw_sim_stored_job(sim, "a");
    ck_assert_int_eq(job->state, DW_JOB_FAILED);
    ck_assert_int_eq(sim->launches, 11);
}
END_TEST
