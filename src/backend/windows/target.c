#include "backend/windows/target.h"

#include <stdio.h>
#include <winternl.h>

#include "backend/windows/guard.h"
#include "backend/windows/process.h"
#include "backend/windows/system_calls.h"
#include "os/windows/wide.h"

/* What NtQueryInformationThread gives for ThreadBasicInformation. */
struct thread_basics {
    NTSTATUS exit_status;
    uintptr_t environment_block;
    uintptr_t pid;
    uintptr_t id;
    uintptr_t affinity;
    LONG priorities[2];
};

struct open_thread {
    int32_t tid; /* the sampler's */
    DWORD id;    /* Windows' */
    HANDLE handle;
    uintptr_t environment_block;
    uint64_t cpu_ns;
    bool is_listed;
};

struct open_process {
    int32_t pid;
    HANDLE handle;
    const struct shared_block *block;
    bool has_had_thread;
    uint64_t tried_stops;
    bool has_stopped;
    uint64_t ended_cpu_ns;
    VECTOR(struct open_thread) threads;
};

/* The sampler's operations name a process or a thread only by its id. */
static VECTOR(struct open_process) processes;

static struct open_process *find_process(int32_t pid)
{
    vector_each (process, &processes)
        if (process->pid == pid)
            return process;
    return NULL;
}

static struct open_thread *find_thread(int32_t tid, struct open_process **owner)
{
    vector_each (process, &processes)
        vector_each (thread, &process->threads)
            if (thread->tid == tid) {
                *owner = process;
                return thread;
            }
    return NULL;
}

static FARPROC find_function(const wchar_t *library, const char *name)
{
    return GetProcAddress(GetModuleHandleW(library), name);
}

/* The documented way, a Toolhelp snapshot, copies every thread of the machine, and is too slow to
 * be taken at each look. NULL after the last. */
static HANDLE next_thread(HANDLE process, HANDLE thread)
{
    typedef NTSTATUS NTAPI function(HANDLE, HANDLE, ACCESS_MASK, ULONG, ULONG, HANDLE *);
    static function *get_next;
    get_next = FIRST_OF(get_next,
                        (function *)(void (*)(void))find_function(L"ntdll.dll", "NtGetNextThread"));
    const ACCESS_MASK access =
        THREAD_QUERY_INFORMATION | THREAD_GET_CONTEXT | THREAD_SUSPEND_RESUME;
    HANDLE next;
    return get_next && get_next(process, thread, access, 0, 0, &next) == 0 ? next : NULL;
}

/* Says whether it has kept the handle. A thread that has ended is listed while anyone holds it. */
static bool take_thread(struct open_process *process, HANDLE handle)
{
    struct thread_basics basics;
    if (NtQueryInformationThread(handle, ThreadBasicInformation, &basics, sizeof basics, NULL) !=
            0 ||
        basics.exit_status != (NTSTATUS)STILL_ACTIVE)
        return false;
    vector_each (thread, &process->threads)
        if (thread->id == basics.id) {
            thread->is_listed = true;
            thread->environment_block = basics.environment_block;
            return false;
        }
    vector_push(&process->threads,
                (struct open_thread){process->has_had_thread ? (int32_t)basics.id : process->pid,
                                     (DWORD)basics.id, handle, basics.environment_block,
                                     .is_listed = true});
    process->has_had_thread = true;
    return true;
}

static bool read_cpu(struct open_thread *thread)
{
    FILETIME times[4];
    if (!GetThreadTimes(thread->handle, &times[0], &times[1], &times[2], &times[3]))
        return false;
    thread->cpu_ns = MAX(thread->cpu_ns, filetime_ns(times[2]) + filetime_ns(times[3]));
    return true;
}

static void update_threads(struct open_process *process)
{
    vector_each (thread, &process->threads)
        thread->is_listed = false;
    for (HANDLE handle = next_thread(process->handle, NULL); handle;) {
        HANDLE next = next_thread(process->handle, handle);
        if (!take_thread(process, handle))
            CloseHandle(handle);
        handle = next;
    }
    size_t kept = 0;
    vector_each (thread, &process->threads) {
        if (thread->is_listed) {
            process->threads.items[kept++] = *thread;
        } else {
            read_cpu(thread);
            process->ended_cpu_ns += thread->cpu_ns;
            CloseHandle(thread->handle);
        }
    }
    process->threads.count = kept;
}

static void list_threads(int32_t pid, pid_vector *tids)
{
    struct open_process *process = find_process(pid);
    update_threads(process);
    tids->count = 0;
    vector_each (thread, &process->threads)
        vector_push(tids, thread->tid);
}

/* A stack is one allocation, which is committed from the top as it grows. */
static struct stack_bounds find_stack(const struct open_process *process,
                                      const struct open_thread *thread)
{
    NT_TIB block;
    MEMORY_BASIC_INFORMATION region;
    if (!process_read(process->handle, thread->environment_block, &block, sizeof block) ||
        !VirtualQueryEx(process->handle, (const char *)block.StackBase - 1, &region, sizeof region))
        return (struct stack_bounds){0};
    return (struct stack_bounds){(uintptr_t)region.AllocationBase, (uintptr_t)block.StackBase};
}

static void list_mappings(int32_t pid, range_vector *ranges)
{
    const struct open_process *process = find_process(pid);
    ranges->count = 0;
    vector_each (thread, &process->threads)
        vector_push(ranges, find_stack(process, thread));
}

/* A thread without a name has its program's, as on Linux. */
static bool thread_name(int32_t tid, char name[THREAD_NAME_SIZE])
{
    typedef HRESULT WINAPI function(HANDLE, wchar_t **);
    function *describe =
        (function *)(void (*)(void))find_function(L"kernelbase.dll", "GetThreadDescription");
    struct open_process *process;
    const struct open_thread *thread = find_thread(tid, &process);
    wchar_t *description = NULL;
    if (!thread)
        return false;
    bool is_named = describe && SUCCEEDED(describe(thread->handle, &description)) && description[0];
    char *whole = is_named ? wide_to_utf8(description) : process_executable(process->handle);
    const char *text = is_named ? whole : path_base(whole);
    size_t size = strnlen(text, THREAD_NAME_SIZE - 1);
    while (size > 0 && (text[size] & 0xc0) == 0x80)
        size--;
    snprintf(name, size + 1, "%s", text);
    free(whole);
    LocalFree(description);
    return true;
}

static bool thread_times(int32_t pid, int32_t tid, struct thread_times *times)
{
    vector_each (thread, &find_process(pid)->threads)
        if (thread->tid == tid && read_cpu(thread)) {
            *times = (struct thread_times){thread->cpu_ns};
            return true;
        }
    return false;
}

static int read_memory(int32_t pid, const struct transfer *transfers, size_t count)
{
    HANDLE process = find_process(pid)->handle;
    int done = 0;
    while ((size_t)done < count && process_read(process, transfers[done].address,
                                                transfers[done].bytes, transfers[done].size))
        done++;
    return done;
}

static bool request_stop(struct thread_stop *stop, int32_t tid)
{
    struct open_process *process;
    const struct open_thread *thread = find_thread(tid, &process);
    if (thread)
        process->tried_stops++;
    if (!thread || !guard_suspend(thread->handle, thread->id))
        return false;
    *stop = (struct thread_stop){tid, STOP_PENDING};
    return true;
}

static uint32_t find_region(const struct shared_block *block, DWORD id)
{
    for (size_t i = 0; block && block->regions.count > 0 && i < SHARED_THREAD_LIMIT; i++)
        if (block->threads[i].id == id)
            return block->threads[i].region;
    return 0;
}

/* SuspendThread only asks. GetThreadContext returns once the thread has stopped. */
static bool check_stop(struct thread_stop *stop, struct registers *registers)
{
    struct open_process *process;
    const struct open_thread *thread = find_thread(stop->tid, &process);
    /* NOLINTNEXTLINE(misc-redundant-expression): both flags include CONTEXT_AMD64 */
    CONTEXT context = {.ContextFlags = CONTEXT_CONTROL | CONTEXT_INTEGER};
    if (!GetThreadContext(thread->handle, &context))
        return false;
    *registers = (struct registers){{context.Rax, context.Rdx, context.Rcx, context.Rbx,
                                     context.Rsi, context.Rdi, context.Rbp, context.Rsp, context.R8,
                                     context.R9, context.R10, context.R11, context.R12, context.R13,
                                     context.R14, context.R15, context.Rip},
                                    REGISTER_BIT(REGISTER_COUNT) - 1};
    process->has_stopped = true;
    stop->state = STOP_STOPPED;
    stop->place = system_call_at(context.Rip);
    stop->region = find_region(process->block, thread->id);
    return true;
}

static void resume(struct thread_stop *stop)
{
    struct open_process *process;
    guard_resume(find_thread(stop->tid, &process)->handle);
    stop->state = STOP_NONE;
}

struct target target_open(HANDLE process, const struct shared_block *block)
{
    static const struct target_operations operations = {list_threads, list_mappings, thread_name,
                                                        thread_times, NULL,          read_memory,
                                                        request_stop, check_stop,    resume};
    struct process_facts facts = process_facts(process);
    int32_t pid = (int32_t)GetProcessId(process);
    vector_push(&processes, (struct open_process){pid, process, block});
    target_update(pid);
    return (struct target){&operations, pid, facts.image_base_address, facts.image_base};
}

static void close_threads(struct open_process *process)
{
    vector_each (thread, &process->threads)
        CloseHandle(thread->handle);
    vector_deinit(&process->threads);
}

void target_close(int32_t pid)
{
    struct open_process *process = find_process(pid);
    close_threads(process);
    *process = processes.items[--processes.count];
}

void target_update(int32_t pid)
{
    struct open_process *process = find_process(pid);
    update_threads(process);
    vector_each (thread, &process->threads)
        read_cpu(thread);
}

uint64_t target_cpu_ns(int32_t pid)
{
    const struct open_process *process = find_process(pid);
    uint64_t ns = process->ended_cpu_ns;
    vector_each (thread, &process->threads)
        ns += thread->cpu_ns;
    return ns;
}

/* A thread that is ending refuses too, so one failure says nothing. */
bool target_is_protected(int32_t pid)
{
    enum { ENOUGH_TRIES = 10 };
    const struct open_process *process = find_process(pid);
    return process->has_had_thread ? !process->has_stopped && process->tried_stops >= ENOUGH_TRIES
                                   : process_is_alive(process->handle);
}

struct stack_bounds target_main_stack(int32_t pid)
{
    struct open_process *process;
    const struct open_thread *thread = find_thread(pid, &process);
    return thread ? find_stack(process, thread) : (struct stack_bounds){0};
}

uint64_t target_read_cpu_ns(HANDLE process)
{
    struct open_process opened = {.handle = process};
    uint64_t ns = 0;
    update_threads(&opened);
    vector_each (thread, &opened.threads)
        ns += read_cpu(thread) ? thread->cpu_ns : 0;
    close_threads(&opened);
    return ns;
}
