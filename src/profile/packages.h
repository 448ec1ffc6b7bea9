/* An R package's DESCRIPTION file. */
#pragma once

/* The version of the package in `folder`, or NULL. The caller frees it. */
char *description_version(const char *folder);
