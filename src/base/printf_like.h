/* Has the compiler check a function's format against its arguments. Signal-safe. */
#pragma once

/* To GCC on Windows, "printf" means the formats of Microsoft's old library, which lacks %zu. */
#if defined(__MINGW32__) && !defined(__clang__)
#define PRINTF_FORMATS gnu_printf
#else
#define PRINTF_FORMATS printf
#endif

#define PRINTF_LIKE(format_index)                                                                  \
    __attribute__((format(PRINTF_FORMATS, format_index, (format_index) + 1)))
#define VPRINTF_LIKE(format_index) __attribute__((format(PRINTF_FORMATS, format_index, 0)))
