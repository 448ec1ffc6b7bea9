#pragma once

#define MIXPROF_VERSION "0.1.0"

#if !defined(__linux__) || !defined(__x86_64__)
#error "mixprof runs on Linux on x86-64 only; macOS, Windows and AArch64 are not supported yet"
#endif
