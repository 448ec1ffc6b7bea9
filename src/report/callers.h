/* Each function between its callers and its callees, in the layout of gprof's call graph. */
#pragma once

#include "profile/view.h"
#include "report/page.h"

/* Shows the functions that --function marks, or else those with `least_share` of the time. */
void callers_write_text(struct page *page, const struct view *view, double least_share);
