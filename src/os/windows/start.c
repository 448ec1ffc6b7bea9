#include "os/windows/start.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "base/heap.h"
#include "os/os.h"
#include "os/windows/command_line.h"
#include "os/windows/errors.h"
#include "os/windows/handles.h"
#include "os/windows/wide.h"

enum { STANDARD_COUNT = 3 };

/* The job is never closed, so its programs end as this process does. */
static BOOL CALLBACK create_job(INIT_ONCE *once, void *job, void **context)
{
    (void)once, (void)context;
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE};
    *(HANDLE *)job = CreateJobObjectW(NULL, NULL);
    SetInformationJobObject(*(HANDLE *)job, JobObjectExtendedLimitInformation, &limits,
                            sizeof limits);
    return TRUE;
}

/* Where the system allows no job, the program still ends when its input does. */
static void end_with_this_process(HANDLE process)
{
    static INIT_ONCE once = INIT_ONCE_STATIC_INIT;
    static HANDLE job;
    InitOnceExecuteOnce(&once, create_job, &job, NULL);
    AssignProcessToJobObject(job, process);
}

/* A copy of `handle`, or of the null device, that a child can inherit; or NULL with errno. */
static HANDLE make_inheritable(HANDLE handle)
{
    bool is_nothing = !handle || handle == INVALID_HANDLE_VALUE;
    HANDLE source =
        is_nothing ? handle_open("NUL", GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING, 0) : handle;
    if (source == INVALID_HANDLE_VALUE)
        return NULL;
    HANDLE copy = NULL;
    if (!DuplicateHandle(GetCurrentProcess(), source, GetCurrentProcess(), &copy, 0, TRUE,
                         DUPLICATE_SAME_ACCESS))
        windows_fail();
    if (is_nothing)
        CloseHandle(source);
    return copy;
}

static DWORD flags_of(enum start_mode mode)
{
    if (mode == START_DETACHED)
        return DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP;
    return mode == START_ALONGSIDE && GetConsoleCP() != 0 ? 0 : CREATE_NO_WINDOW;
}

static bool create_process(const wchar_t *program, wchar_t *line, HANDLE handles[STANDARD_COUNT],
                           DWORD flags, PROCESS_INFORMATION *started)
{
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    STARTUPINFOEXW startup = {{sizeof startup, .dwFlags = STARTF_USESTDHANDLES,
                               .hStdInput = handles[0], .hStdOutput = handles[1],
                               .hStdError = handles[2]},
                              heap_array(size, 1)};
    bool has_list = InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size);
    bool has_started =
        has_list &&
        UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                  handles, STANDARD_COUNT * sizeof *handles, NULL, NULL) &&
        CreateProcessW(program, line, NULL, NULL, TRUE, flags | EXTENDED_STARTUPINFO_PRESENT, NULL,
                       NULL, &startup.StartupInfo, started);
    if (!has_started)
        windows_fail();
    if (has_list)
        DeleteProcThreadAttributeList(startup.lpAttributeList);
    free(startup.lpAttributeList);
    return has_started;
}

/* Windows would hand a batch file to cmd.exe, which takes parts of the arguments for commands. */
static char *find_executable(const char *program)
{
    char *path = path_find_program(program);
    if (!path || strcasecmp(FIRST_OF(strrchr(path, '.'), ""), ".exe") == 0)
        return path;
    free(path);
    errno = ENOEXEC;
    return NULL;
}

bool start_process(char *const *arguments, const HANDLE standard[3], DWORD flags,
                   PROCESS_INFORMATION *started)
{
    char *path = find_executable(arguments[0]);
    if (!path)
        return false;
    HANDLE handles[STANDARD_COUNT];
    size_t count = 0;
    while (count < STANDARD_COUNT && (handles[count] = make_inheritable(standard[count])))
        count++;
    /* Some programs find their folder by the backslashes in their first argument. */
    struct text line = {0};
    command_line_append(&line, path);
    for (char *at = line.items; (at = strchr(at, '/'));)
        *at = '\\';
    for (char *const *argument = arguments + 1; *argument; argument++)
        command_line_append(&line, *argument);
    wchar_t *wide_line = wide_from_utf8(line.items);
    wchar_t *program = wide_path(path);
    bool has_started =
        count == STANDARD_COUNT && create_process(program, wide_line, handles, flags, started);
    while (count > 0)
        CloseHandle(handles[--count]);
    free(program);
    free(wide_line);
    text_deinit(&line);
    free(path);
    return has_started;
}

HANDLE start_program(char *const *arguments, const HANDLE standard[3], enum start_mode mode)
{
    PROCESS_INFORMATION started;
    if (!start_process(arguments, standard, flags_of(mode) | CREATE_SUSPENDED, &started))
        return NULL;
    if (mode != START_DETACHED)
        end_with_this_process(started.hProcess);
    ResumeThread(started.hThread);
    CloseHandle(started.hThread);
    return started.hProcess;
}
