/* The part of the summary that says how far its figures can be trusted. */
#pragma once

#include "profile/view.h"
#include "report/page.h"

/* The samples, their rate and quality, and all that was lost or left out. `work_samples` are those
 * outside start-up and loading. */
void trust_write(struct page *page, const struct view *view, uint64_t work_samples);
