/* More of a program that program_start_answering has started. Its handle is a descriptor: closing
 * that ends the program's input. */
#pragma once

#include "base/text.h"

/* As program_ask, for an answer of several lines. It sends `question` as it is, and appends what
 * comes back, without carriage returns, until `is_whole` says so of all that it has appended. */
bool program_exchange(int *handle, const char *question, bool (*is_whole)(const char *answer),
                      uint64_t timeout_ns, struct text *answer);
