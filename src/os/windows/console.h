/* The console, which mixprof shares with the shell that started it. */
#pragma once

/* Has it take UTF-8 and escape sequences, until this process ends or is interrupted. */
void console_prepare(void);
