/* Sharing signals with the program.
 *
 * The agent's handlers stay installed for the sampling signal and for those of a crash. What the
 * program asks for through sigaction or signal is kept in a table, reported back to it, and carried
 * out for every signal that is not mixprof's own. R's recovery from stack overflow thus still gets
 * its SIGSEGV, while a fault inside a walk never reaches it.
 *
 * No handler of the program's may run inside a sample, since it might longjmp out. But if a sample
 * blocked a signal that is sent to the process, the kernel would give it to another thread, and R's
 * handlers work only on R's own. So those handlers are wrapped too, and put off during a sample. */
#pragma once

#include <signal.h>
#include <stdbool.h>

void signals_take_over(void);
void signals_block_samples(sigset_t *previous);
void signals_allow_samples(void);

/* Around a walk or an event outside the sampling signal's handler. Meanwhile the program's handlers
 * are put off, and samples count as overhead. It takes no system call, and fails if nested. */
bool signals_hold(void);
bool signals_are_held(void);
void signals_release(void);
