/* What jobs.c and job_search.c share. */
#ifndef LT_STORE_TABLES_JOBS_H
#define LT_STORE_TABLES_JOBS_H

#include "store/jobs.h"
#include "store/tables/operations.h"

#define SUMMARY                                                                                                    \
    "SELECT number, id, task, version, state, client, key, digest, priority, created_at, ended_at, is_cancelling," \
    " is_collected, fault, owner"

/* From a row that begins with those columns. */
void lt_tables_read_job(struct lt_database *database, struct lt_rows *row, struct lt_stored_job *job);

void lt_tables_list_jobs(struct lt_database *database, struct lt_job_list *list);

#endif
