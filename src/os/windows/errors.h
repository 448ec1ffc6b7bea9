/* The codes of GetLastError(). */
#pragma once

#include <stdbool.h>
#include <windows.h>

/* The system's words for `code`, on one line and with no full stop. The caller frees them. */
char *windows_explain(DWORD code);

/* Sets errno from GetLastError(), and returns false. */
bool windows_fail(void);
