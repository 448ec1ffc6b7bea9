/* Times as Windows' functions take them. */
#pragma once

#include <windows.h>

#include "os/os.h"

/* A timeout, rounded up. It is never INFINITE. */
static inline DWORD clock_milliseconds(uint64_t ns)
{
    return (DWORD)MIN(ns / NS_PER_MS + (ns % NS_PER_MS != 0), INFINITE - 1);
}
