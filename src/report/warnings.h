/* The part of the summary that says how far its figures can be trusted. */
#pragma once

#include "profile/call_tree.h"
#include "report/terminal_text.h"

/* The CPU time that was recorded or is known to be missing: the job's, other programs included. */
uint64_t trust_job_cpu_ns(const struct view *view);

/* A sentence on the samples' number, rate and quality. */
const char *trust_describe_samples(struct page *page, const struct view *view);

/* The samples that were lost, and the notes on what was not recorded. */
void trust_write_losses(struct page *page, const struct profile *profile);

/* All that was lost or left out. `work_samples` are those outside start-up and loading. */
void trust_write_warnings(struct page *page, const struct view *view, uint64_t work_samples);
