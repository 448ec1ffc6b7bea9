/* Reading and checking the compressed bytes that belong to a profile's rows. attachments.c has
 * profile.h's functions for them too. */
#pragma once

#include "profile/profile.h"

/* Checks that each belongs to a row and unpacks to its stated size, and that those sizes are
 * possible. The other tables must be loaded. */
MUST_CHECK struct error *attachments_check(const struct profile *profile);
