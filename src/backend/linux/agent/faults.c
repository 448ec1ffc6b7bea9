/* Signal-safe. */
#include "backend/linux/agent/faults.h"

#include <pthread.h>
#include <setjmp.h>

#include "backend/linux/agent/signals.h"

#include "base/guest.h"

static __thread sigjmp_buf *volatile fault_exit;

void faults_allow(sigset_t *previous)
{
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &faults, previous);
}

bool faults_guard(void (*step)(void *state), void *state)
{
    sigjmp_buf *outer = fault_exit;
    sigjmp_buf exit;
    if (sigsetjmp(exit, 0) != 0) {
        fault_exit = outer;
        faults_allow(NULL);
        return false;
    }
    fault_exit = &exit;
    step(state);
    fault_exit = outer;
    return true;
}

bool faults_try(void (*step)(void *state), void *state)
{
    sigset_t mask;
    bool holds = signals_hold();
    faults_allow(&mask);
    bool is_done = faults_guard(step, state);
    if (!is_done || sigismember(&mask, SIGSEGV) || sigismember(&mask, SIGBUS))
        pthread_sigmask(SIG_SETMASK, &mask, NULL);
    if (holds)
        signals_release();
    return is_done;
}

bool faults_are_guarded(void)
{
    return fault_exit != NULL;
}

void faults_escape(void)
{
    if (fault_exit)
        siglongjmp(*fault_exit, 1);
}
