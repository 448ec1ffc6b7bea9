

#include "os/windows/clock.h"

/* CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, which Windows 10 has from version 1803. */
enum { HIGH_RESOLUTION = 2, NS_PER_TICK = 100, SLEEP_MARGIN_MS = 1000 };

uint64_t clock_now(void)
{
    LARGE_INTEGER count;
    LARGE_INTEGER frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return (uint64_t)((uint128)count.QuadPart * NS_PER_SECOND / (uint64_t)frequency.QuadPart);
}

static uint64_t ns_of(FILETIME time)
{
    return ((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) * NS_PER_TICK;
}

/* It moves in steps of the system's tick, which is 15.6 ms as a rule. */
uint64_t clock_thread_cpu(void)
{
    FILETIME started;
    FILETIME ended;
    FILETIME kernel;
    FILETIME user;
    if (!GetThreadTimes(GetCurrentThread(), &started, &ended, &kernel, &user))
        return 0;
    return ns_of(kernel) + ns_of(user);
}

/* Sleep() would round up to the system's tick. */
void clock_sleep(uint64_t ns)
{
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    LARGE_INTEGER from_now = {.QuadPart = -(LONGLONG)(ns / NS_PER_TICK + 1)};
    if (timer && SetWaitableTimer(timer, &from_now, 0, NULL, NULL, FALSE))
        WaitForSingleObject(timer, clock_milliseconds(ns + SLEEP_MARGIN_MS * NS_PER_MS));
    else
        Sleep(clock_milliseconds(ns));
    if (timer)
        CloseHandle(timer);
}
