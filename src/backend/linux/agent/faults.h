/* Reading memory that may not be there, in the agent's own process. Signal-safe.
 *
 * It works once the agent has its handlers for SIGSEGV and SIGBUS: see
 * backend/linux/agent/signals.h. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* A fault while its signal is blocked would kill the process. `previous` may be NULL. */
void faults_allow(sigset_t *previous);

/* Runs `step`, and says whether it ended without a fault. Faults must be allowed, and the program's
 * handlers put off. After a fault, other signals may be left blocked. */
bool faults_guard(void (*step)(void *state), void *state);

/* The same for code outside any handler: it sees to the mask and the program's handlers itself. */
bool faults_try(void (*step)(void *state), void *state);

bool faults_are_guarded(void);

/* For the handler: if this thread faulted inside a guard, it does not return. */
void faults_escape(void);
