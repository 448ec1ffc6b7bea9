/* Compressing bytes as a gzip file. */
#pragma once

#include "base/text.h"

void gzip_append(struct text *out, const struct text *bytes);
