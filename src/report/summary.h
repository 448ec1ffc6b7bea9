/* The first screen. */
#pragma once

#include "profile/view.h"
#include "report/page.h"

enum summary_occasion { SUMMARY_AFTER_RUN, SUMMARY_ON_REQUEST };

/* The view's detail must be VIEW_FUNCTIONS. */
void summary_write(struct page *page, const struct view *view, enum summary_occasion occasion);
