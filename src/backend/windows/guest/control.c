/* Starting and stopping a recorder for this process: see cli/windows/serve.c for the other side. */
#include "backend/control.h"

#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

#include "backend/windows/guest/guest.h"
#include "base/macros.h"

enum {
    PATH_LIMIT = 32768,
    VARIABLE_LIMIT = 4,
    PAUSE_MS = 100,
    PAUSE_LIMIT = 600, /* in a row, without a sign of the recorder's working */
};

struct shared_block *guest_block;

static struct {
    HMODULE library;
    HANDLE answer;
    HANDLE recorder; /* while one that this process has started is recording */
    struct variable {
        const wchar_t *name;
        const wchar_t *value;
        wchar_t *before; /* NULL if it was not set */
    } variables[VARIABLE_LIMIT];
} session;

static const char *fail(const char *what)
{
    static char sentence[128];
    snprintf(sentence, sizeof sentence, "%s (Windows error %lu)", what, GetLastError());
    return sentence;
}

bool guest_is_recorded(void)
{
    HANDLE recorder = guest_block ? OpenProcess(SYNCHRONIZE, FALSE, guest_block->recorder) : NULL;
    bool is_alive = recorder && WaitForSingleObject(recorder, 0) == WAIT_TIMEOUT;
    if (recorder)
        CloseHandle(recorder);
    return is_alive;
}

/* It has no console, so that Ctrl-C interrupts R alone, and keeps none of R's files or folders
 * open.
 */
static bool spawn_recorder(void)
{
    static const wchar_t way[] = L"\\..\\..\\bin\\mixprof.exe";
    static wchar_t path[PATH_LIMIT + COUNT_OF(way)];
    wchar_t folder[MAX_PATH];
    wchar_t command[64];
    if (!GetModuleFileNameW(session.library, path, PATH_LIMIT) ||
        !GetSystemDirectoryW(folder, MAX_PATH))
        return false;
    memcpy(wcsrchr(path, L'\\'), way, sizeof way);
    swprintf(command, COUNT_OF(command), L"mixprof serve --owner %lu", GetCurrentProcessId());
    PROCESS_INFORMATION started;
    if (!CreateProcessW(path, command, NULL, NULL, FALSE, DETACHED_PROCESS, NULL, folder,
                        &(STARTUPINFOW){sizeof(STARTUPINFOW)}, &started))
        return false;
    CloseHandle(started.hThread);
    session.recorder = started.hProcess;
    return true;
}

/* R's flags for a Ctrl-C or an Esc that it has yet to act on. */
static bool is_interrupted(void)
{
    static const char *const names[] = {"UserBreak", "R_interrupts_pending"};
    HMODULE r = GetModuleHandleW(L"R.dll");
    bool is_set = false;
    for (size_t i = 0; r && i < COUNT_OF(names); i++) {
        const volatile int *flag = (const volatile int *)(uintptr_t)GetProcAddress(r, names[i]);
        is_set |= flag && *flag;
    }
    return is_set;
}

static const char *await_answer(void)
{
    struct shared_control *control = &guest_block->control;
    const HANDLE awaited[] = {session.answer, session.recorder};
    for (uint32_t pauses = 0, progress = 0; pauses < PAUSE_LIMIT; pauses++) {
        DWORD result = WaitForMultipleObjects(COUNT_OF(awaited), awaited, FALSE, PAUSE_MS);
        if (result == WAIT_OBJECT_0)
            return control->problem[0] ? control->problem : NULL;
        if (result != WAIT_TIMEOUT)
            return "the recorder has gone";
        if (control->request == REQUEST_STOP && is_interrupted())
            control->is_hurried = true;
        pauses = progress == control->progress ? pauses : 0;
        progress = control->progress;
    }
    return "the recorder does not answer";
}

static void export_variables(void)
{
    const wchar_t *name = guest_block->control.variables;
    for (size_t i = 0; i < VARIABLE_LIMIT && name[0]; i++) {
        const wchar_t *value = name + wcslen(name) + 1;
        const wchar_t *before = _wgetenv(name);
        session.variables[i] = (struct variable){name, value, before ? _wcsdup(before) : NULL};
        _wputenv_s(name, value);
        name = value + wcslen(value) + 1;
    }
}

/* What the program has set meanwhile stays. An empty value removes a variable. */
static void restore_variables(void)
{
    for (struct variable *variable = session.variables;
         variable < session.variables + VARIABLE_LIMIT && variable->name; variable++) {
        const wchar_t *value = _wgetenv(variable->name);
        if (value && wcscmp(value, variable->value) == 0)
            _wputenv_s(variable->name, variable->before ? variable->before : L"");
        free(variable->before);
        *variable = (struct variable){0};
    }
}

static bool write_request(const struct control_request *request)
{
    struct shared_control *control = &guest_block->control;
    memset(control, 0, sizeof *control);
    control->trimmed_frames = request->trimmed_frames;
    control->trimmed_later = request->trimmed_later;
    for (size_t i = 0, used = 0; i < CONTROL_OPTION_LIMIT && request->options[i]; i++) {
        size_t size = strlen(request->options[i]) + 1;
        if (used + size >= sizeof control->options)
            return false;
        memcpy(control->options + used, request->options[i], size);
        used += size;
    }
    return true;
}

static void release_recorder(void)
{
    CloseHandle(session.recorder);
    session.recorder = NULL;
    guest_block->recorder = 0;
}

static const char *start(const struct control_request *request)
{
    if (session.recorder)
        return "profiling has already started";
    if (guest_is_recorded())
        return "this R is being profiled already";
    session.answer =
        FIRST_OF(session.answer, shared_event_open(SHARED_ANSWER, GetCurrentProcessId()));
    if (!guest_block || !session.answer || !ResetEvent(session.answer))
        return fail("cannot share memory with a recorder");
    if (!write_request(request))
        return "the options are too long";
    regions_forget();
    if (!spawn_recorder())
        return fail("cannot start the recorder; install mixprof again");
    const char *problem = await_answer();
    if (problem) {
        guest_block->control.request = REQUEST_STOP;
        release_recorder();
        return problem;
    }
    export_variables();
    regions_connect(true);
    return NULL;
}

static const char *stop(void)
{
    if (!session.recorder)
        return "profiling has not started";
    regions_end_all();
    guest_block->control.request = REQUEST_STOP;
    const char *problem = await_answer();
    regions_connect(false);
    restore_variables();
    release_recorder();
    return problem;
}

static bool is_started(void)
{
    return session.recorder != NULL;
}

static bool find_recorder(struct settings *settings)
{
    (void)settings;
    return guest_is_recorded();
}

static const char *saved_path(void)
{
    return guest_block->control.path;
}

__declspec(dllexport) const struct control mixprof_agent_control = {
    start, stop, is_started, find_recorder, .saved_path = saved_path};

/* Whoever started R may look for the profile as soon as R has ended. */
static void save_at_exit(void)
{
    guest_block->control.request = REQUEST_EXIT;
    const char *sentence = await_answer();
    const char *parts[] = {"mixprof: ", sentence, "\r\n"};
    for (size_t i = 0; sentence && i < COUNT_OF(parts); i++)
        WriteFile(GetStdHandle(STD_ERROR_HANDLE), parts[i], (DWORD)strlen(parts[i]), &(DWORD){0},
                  NULL);
}

BOOL WINAPI DllMain(HINSTANCE library, DWORD reason, void *reserved);

/* Nothing frees the library, so it is detached only as the process ends. */
BOOL WINAPI DllMain(HINSTANCE library, DWORD reason, void *reserved)
{
    (void)reserved;
    if (reason == DLL_PROCESS_ATTACH) {
        session.library = library;
        guest_block = shared_block_open(GetCurrentProcessId()).bytes;
    } else if (reason == DLL_PROCESS_DETACH && session.recorder) {
        save_at_exit();
    }
    return TRUE;
}
