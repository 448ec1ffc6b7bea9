/* The part of the summary that says how far its figures can be trusted. */
#pragma once

#include "profile/call_tree.h"
#include "report/terminal_text.h"

/* The CPU time that was recorded or is known to be missing: the job's, other programs included. */
uint64_t warnings_job_cpu_ns(const struct call_tree *tree);

/* A sentence on the samples' number, rate and quality. */
const char *warnings_describe_samples(struct terminal_text *screen, const struct call_tree *tree);

/* The samples that were lost, and the notes on what was not recorded. */
void warnings_write_losses(struct terminal_text *screen, const struct profile *profile);

/* All that was lost or left out. `work_samples` are those outside start-up and loading. */
void warnings_write_warnings(struct terminal_text *screen, const struct call_tree *tree,
                             uint64_t work_samples);
