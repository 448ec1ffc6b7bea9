/* The facts about text and paths that vary by system. Each system has a folder here for them. */
#pragma once

#include "base/macros.h"

/* The terminal columns that a Unicode character takes: 0, 1 or 2. */
size_t character_width(uint32_t character);

/* Whether //server/share is a folder on another machine, and a backslash or a colon is special. */
extern const bool has_windows_paths;
