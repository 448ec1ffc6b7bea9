/* The part of the summary that says how far its figures can be trusted. */
#pragma once

#include "profile/call_tree.h"
#include "report/finding.h"
#include "report/terminal_text.h"

/* The CPU time that was recorded or is known to be missing: the job's, other programs included. */
uint64_t warnings_job_cpu_ns(const struct call_tree *tree);

/* A sentence on the samples' number, rate and quality. */
const char *warnings_describe_samples(struct terminal_text *screen, const struct call_tree *tree);

/* Appends the samples that were lost, and the notes on what was not recorded. */
void warnings_find_losses(struct terminal_text *screen, const struct profile *profile,
                          finding_vector *found);

/* Appends those, and all else that was left out. `work_samples` are those outside start-up and
 * loading. */
void warnings_find(struct terminal_text *screen, const struct call_tree *tree,
                   uint64_t work_samples, finding_vector *found);

/* A paragraph for each, but only for the first few notes. */
void warnings_print(struct terminal_text *screen, const finding_vector *found);
