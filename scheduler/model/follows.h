/* Jobs that follow jobs. A follower's spec names its *leaders*. The rows of both keep each other's
 * ids, so a name that is used again means nothing to either. */
#pragma once

#include "scheduler/model/job.h"
#include "scheduler/model/run.h"

#define DW_LEADERS_MAX 32
#define DW_FOLLOWERS_MAX 1000

/* By dw_follow_on. */
extern const char *const dw_follow_on_words[];

/* In the order of the spec's names. */
typedef struct {
    int count;
    int64_t ids[DW_LEADERS_MAX];
    bool is_met[DW_LEADERS_MAX]; /* Since the follower's last run. */
} dw_leaders;

dw_leaders dw_leaders_of(const dw_job *job);
void dw_set_leaders(dw_job *job, const dw_leaders *leaders);
bool dw_are_all_met(const dw_leaders *leaders);
/* For a job that gets a run or a skip record. */
void dw_reset_leaders(dw_job *job);
/* Whether a leader's run that ends so counts for the follower. */
bool dw_meets(const dw_follows *follows, dw_run_state ending);

/* The caller frees the array of int64_t. */
GArray *dw_followers_of(const dw_job *job);
void dw_set_follower(dw_job *job, int64_t follower_id, bool follows);

/* "After a and b have succeeded", or else the schedule in words. The caller frees it. */
char *dw_describe_timing(const dw_spec *spec, const dw_schedule *schedule);
