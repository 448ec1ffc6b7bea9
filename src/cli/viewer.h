/* The viewer's template, and the browser that shows its pages. */
#pragma once

#include "base/error.h"
#include "base/text.h"

MUST_CHECK struct error *viewer_read_template(struct text *template);

/* Starts $BROWSER, or the desktop's browser if there is a desktop, and does not wait for it. */
bool viewer_open(const char *path);
