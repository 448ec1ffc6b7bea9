#include <process.h>
#include <stdlib.h>

#include "base/heap.h"
#include "os/windows/clock.h"

struct lock {
    SRWLOCK mutex;
    CONDITION_VARIABLE condition;
};

struct lock *lock_create(void)
{
    struct lock *lock = HEAP_NEW(struct lock);
    *lock = (struct lock){SRWLOCK_INIT, CONDITION_VARIABLE_INIT};
    return lock;
}

void lock_acquire(struct lock *lock)
{
    AcquireSRWLockExclusive(&lock->mutex);
}

void lock_release(struct lock *lock)
{
    ReleaseSRWLockExclusive(&lock->mutex);
}

void lock_wait(struct lock *lock, uint64_t timeout_ns)
{
    SleepConditionVariableSRW(&lock->condition, &lock->mutex, clock_milliseconds(timeout_ns), 0);
}

void lock_notify(struct lock *lock)
{
    WakeConditionVariable(&lock->condition);
}

void lock_destroy(struct lock *lock)
{
    free(lock);
}

struct os_thread {
    void (*work)(void *state);
    void *state;
    HANDLE handle;
};

static unsigned __stdcall run_thread(void *argument)
{
    struct os_thread *thread = argument;
    thread->work(thread->state);
    return 0;
}

struct os_thread *thread_start(void (*work)(void *state), void *state)
{
    struct os_thread *thread = HEAP_NEW(struct os_thread);
    *thread = (struct os_thread){work, state};
    thread->handle = (HANDLE)_beginthreadex(NULL, 0, run_thread, thread, 0, NULL);
    if (thread->handle)
        return thread;
    free(thread);
    return NULL;
}

bool thread_join(struct os_thread *thread, uint64_t timeout_ns)
{
    if (WaitForSingleObject(thread->handle, clock_milliseconds(timeout_ns)) != WAIT_OBJECT_0)
        return false;
    CloseHandle(thread->handle);
    free(thread);
    return true;
}

void thread_yield(void)
{
    SwitchToThread();
}
