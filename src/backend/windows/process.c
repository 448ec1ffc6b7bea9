#include "backend/windows/process.h"

#include <psapi.h>
#include <shellapi.h>
#include <tlhelp32.h>
#include <wchar.h>
#include <winternl.h>

#include "os/os.h"
#include "os/windows/errors.h"
#include "os/windows/wide.h"

enum {
    PATH_LIMIT = 32768,
    LIBRARY_LIMIT = 2048,
    NS_PER_UNIT = 100,
    /* winternl.h calls these two fields reserved. They have been where they are since Windows XP.
     */
    IMAGE_BASE_OFFSET = 0x10,     /* in the PEB */
    CURRENT_FOLDER_OFFSET = 0x38, /* in the RTL_USER_PROCESS_PARAMETERS */
};

struct error *windows_error(const char *format, ...)
{
    char *cause = windows_explain(GetLastError());
    struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    struct error *error = error_failure("%s: %s", text_string(&text), cause);
    text_deinit(&text);
    free(cause);
    return error;
}

listed_processes process_list(void)
{
    listed_processes all = {0};
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    if (snapshot == INVALID_HANDLE_VALUE)
        return all;
    PROCESSENTRY32W entry = {sizeof entry};
    for (bool has_entry = Process32FirstW(snapshot, &entry); has_entry;
         has_entry = Process32NextW(snapshot, &entry))
        vector_push(&all, (struct listed_process){entry.th32ProcessID, entry.th32ParentProcessID});
    CloseHandle(snapshot);
    return all;
}

HANDLE process_open(DWORD pid)
{
    return OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ | SYNCHRONIZE, FALSE, pid);
}

bool process_is_alive(HANDLE process)
{
    return WaitForSingleObject(process, 0) == WAIT_TIMEOUT;
}

bool process_is_64_bit(HANDLE process)
{
    BOOL is_32_bit;
    return IsWow64Process(process, &is_32_bit) && !is_32_bit;
}

bool process_read(HANDLE process, uintptr_t address, void *bytes, size_t size)
{
    return ReadProcessMemory(process, (const void *)address, bytes, size, NULL);
}

uint64_t filetime_ns(FILETIME time)
{
    return ((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) * NS_PER_UNIT;
}

uint64_t process_start_time(HANDLE process)
{
    FILETIME times[4];
    return GetProcessTimes(process, &times[0], &times[1], &times[2], &times[3])
               ? filetime_ns(times[0])
               : 0;
}

uint64_t process_time_now(void)
{
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    return filetime_ns(now);
}

static PROCESS_BASIC_INFORMATION read_basics(HANDLE process, PEB *block)
{
    PROCESS_BASIC_INFORMATION basics = {0};
    NtQueryInformationProcess(process, ProcessBasicInformation, &basics, sizeof basics, NULL);
    if (!process_read(process, (uintptr_t)basics.PebBaseAddress, block, sizeof *block))
        *block = (PEB){0};
    return basics;
}

struct process_facts process_facts(HANDLE process)
{
    PEB block;
    PROCESS_BASIC_INFORMATION basics = read_basics(process, &block);
    struct process_facts facts = {(DWORD)basics.InheritedFromUniqueProcessId,
                                  (uintptr_t)basics.PebBaseAddress + IMAGE_BASE_OFFSET,
                                  .loader_list = (uintptr_t)block.Ldr};
    memcpy(&facts.image_base, (const char *)&block + IMAGE_BASE_OFFSET, sizeof facts.image_base);
    return facts;
}

/* A string of the process's parameters; empty if it cannot be read. */
static wchar_t *read_parameter(HANDLE process, size_t offset)
{
    PEB block;
    UNICODE_STRING string;
    read_basics(process, &block);
    if (!process_read(process, (uintptr_t)block.ProcessParameters + offset, &string, sizeof string))
        string = (UNICODE_STRING){0};
    wchar_t *text = heap_array(string.Length / sizeof *text + 2, sizeof *text);
    if (!process_read(process, (uintptr_t)string.Buffer, text, string.Length))
        text[0] = L'\0';
    return text;
}

/* The arguments after the program's name. */
static void read_arguments(HANDLE process, struct arena *arena, string_vector *arguments)
{
    wchar_t *line = read_parameter(process, offsetof(RTL_USER_PROCESS_PARAMETERS, CommandLine));
    int count = 0;
    wchar_t **words = line[0] ? CommandLineToArgvW(line, &count) : NULL;
    for (int i = 1; words && i < count; i++) {
        char *word = wide_to_utf8(words[i]);
        vector_push(arguments, arena_string(arena, word));
        free(word);
    }
    LocalFree(words);
    free(line);
}

char *process_executable(HANDLE process)
{
    wchar_t path[PATH_LIMIT];
    DWORD size = PATH_LIMIT;
    return QueryFullProcessImageNameW(process, 0, path, &size) ? path_from_wide(path)
                                                               : heap_string("unknown");
}

char *process_command(HANDLE process)
{
    struct arena arena = {0};
    string_vector arguments = {0};
    struct text command = {0};
    char *executable = process_executable(process);
    read_arguments(process, &arena, &arguments);
    text_append(&command, path_base(executable));
    vector_each (argument, &arguments)
        text_format(&command, " %s", *argument);
    free(executable);
    vector_deinit(&arguments);
    arena_deinit(&arena);
    return text_release(&command);
}

char *process_script(HANDLE process)
{
    struct arena arena = {0};
    string_vector arguments = {0};
    const char *given = NULL;
    read_arguments(process, &arena, &arguments);
    for (size_t i = 0;
         i < arguments.count && !given && !string_equals(arguments.items[i], "--args"); i++)
        if (string_starts_with(arguments.items[i], "--file="))
            given = path_from_user(arguments.items[i] + strlen("--file="));
    wchar_t *wide_folder = read_parameter(process, CURRENT_FOLDER_OFFSET);
    char *folder = path_from_wide(wide_folder);
    char *path = given ? path_join(folder, given) : NULL;
    free(folder);
    free(wide_folder);
    vector_deinit(&arguments);
    arena_deinit(&arena);
    return path;
}

/* Windows spells the names of its own libraries as whoever first asked for them did. */
char *process_library_path(HANDLE process, uintptr_t base)
{
    wchar_t path[PATH_LIMIT];
    wchar_t system[MAX_PATH];
    if (!GetModuleFileNameExW(process, (HMODULE)base, path, PATH_LIMIT))
        return NULL;
    UINT length = GetSystemDirectoryW(system, MAX_PATH);
    if (length > 0 && length < MAX_PATH && _wcsnicmp(path, system, length) == 0)
        _wcslwr(path + wcslen(L"C:"));
    return path_from_wide(path);
}

char *path_in_long_form(const char *path)
{
    wchar_t whole[PATH_LIMIT];
    wchar_t *wide = wide_path(path);
    DWORD length = strchr(path, '~') ? GetLongPathNameW(wide, whole, PATH_LIMIT) : 0;
    free(wide);
    return length > 0 && length < PATH_LIMIT ? path_from_wide(whole) : heap_string(path);
}

static bool is_r_library(HANDLE process, UNICODE_STRING path)
{
    static const wchar_t wanted[] = L"\\R.dll";
    wchar_t end[COUNT_OF(wanted)] = {0};
    size_t size = sizeof end - sizeof *end;
    return path.Length >= size &&
           process_read(process, (uintptr_t)path.Buffer + path.Length - size, end, size) &&
           _wcsicmp(end, wanted) == 0;
}

/* GetModuleBaseName would read the loader's list from its start for each library. */
uintptr_t process_find_r_library(HANDLE process)
{
    uintptr_t head =
        process_facts(process).loader_list + offsetof(PEB_LDR_DATA, InMemoryOrderModuleList);
    uintptr_t link = 0;
    process_read(process, head, &link, sizeof link);
    LDR_DATA_TABLE_ENTRY entry;
    for (int i = 0; i < LIBRARY_LIMIT && link != head &&
                    process_read(process, link - offsetof(LDR_DATA_TABLE_ENTRY, InMemoryOrderLinks),
                                 &entry, sizeof entry);
         i++, link = (uintptr_t)entry.InMemoryOrderLinks.Flink)
        if (is_r_library(process, entry.FullDllName))
            return (uintptr_t)entry.DllBase;
    return 0;
}
