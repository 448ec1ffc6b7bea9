/* A Windows program that runs the host's program of the same name, so that R can compile.
 *
 * It writes its folder, arguments and environment to files in a temporary folder, with Windows
 * paths turned into the host's, and has HOST_SCRIPT (run-on-host) run them. Wine's pipes mean
 * nothing to the host, so the output comes back through files too. There is no standard input. */
#include <fcntl.h>
#include <io.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <windows.h>

enum { CANNOT_RUN = 127, POLL_MS = 20, LONGEST_PATH = 32768 };

static char *(*wine_get_unix_file_name)(const wchar_t *path);
static LONG (*wine_spawn)(char *const arguments[], int wait);
static wchar_t folder[MAX_PATH];

static void require(bool holds, const char *action)
{
    if (holds)
        return;
    fprintf(stderr, "The bridge to the host cannot %s (error %lu).\n", action, GetLastError());
    exit(CANNOT_RUN);
}

static void *find(const char *library, const char *name)
{
    void *function = (void *)GetProcAddress(GetModuleHandleA(library), name);
    require(function, "find Wine's own functions");
    return function;
}

/* Wine names files through its links for drives, whose colons make would misread. */
static char *host_path(const wchar_t *path)
{
    static const char links[] = "/dosdevices/";
    char *name = wine_get_unix_file_name(path);
    require(name, "translate a path");
    char *link = strstr(name, links);
    if (!link)
        return name;
    char drive = link[strlen(links)], *rest = link + strlen(links) + strlen("c:");
    if (drive == 'z')
        return rest;
    require(drive == 'c', "use drives other than C and Z");
    memmove(link + strlen("/drive_c"), rest, strlen(rest) + 1);
    memcpy(link, "/drive_c", strlen("/drive_c"));
    return name;
}

static bool starts_path(const wchar_t *text, const wchar_t *at)
{
    if (!wcschr(L"CcZz", at[0]) || at[1] != ':' || (at[2] != '/' && at[2] != '\\'))
        return false;
    return at == text || !iswalnum(at[-1]) || (at - text >= 2 && at[-2] == '-');
}

/* Nothing marks where a path ends, so this takes the longest one that exists, and returns what
 * follows it. */
static const wchar_t *write_path(FILE *file, const wchar_t *text)
{
    static wchar_t path[LONGEST_PATH];
    size_t root = strlen("C:/"), length = root + wcscspn(text + root, L"\"':;");
    for (;; length--) {
        if (length > root &&
            (!wcschr(L"/\\\"'; ", text[length]) || wcschr(L" .", text[length - 1])))
            continue;
        wmemcpy(path, text, length);
        path[length] = 0;
        if (length == root || GetFileAttributesW(path) != INVALID_FILE_ATTRIBUTES)
            break;
    }
    const char *name = host_path(path);
    fputs(name, file);
    if (wcschr(L"/\\", path[length - 1]) && (!*name || name[strlen(name) - 1] != '/'))
        fputc('/', file);
    return text + length;
}

/* Writes `text` in UTF-8, with the host's paths and a closing NUL. */
static void write_text(FILE *file, const wchar_t *text)
{
    bool is_in_path = false;
    for (const wchar_t *at = text; *at;) {
        if (starts_path(text, at)) {
            at = write_path(file, at);
            is_in_path = true;
            continue;
        }
        is_in_path = is_in_path && !wcschr(L"\"'; ", *at);
        int units = IS_SURROGATE_PAIR(at[0], at[1]) ? 2 : 1;
        char bytes[4];
        int size = WideCharToMultiByte(CP_UTF8, 0, is_in_path && *at == '\\' ? L"/" : at, units,
                                       bytes, sizeof bytes, NULL, NULL);
        fwrite(bytes, 1, (size_t)size, file);
        at += units;
    }
    fputc(0, file);
}

static const wchar_t *in_folder(const wchar_t *name)
{
    static wchar_t path[2 * MAX_PATH];
    swprintf(path, ARRAYSIZE(path), L"%ls\\%ls", folder, name);
    return path;
}

static FILE *create(const wchar_t *name)
{
    FILE *file = _wfopen(in_folder(name), L"w+b");
    require(file, "create a temporary file");
    return file;
}

/* Like Rtools' programs, and unlike Windows' own, this takes single quotes as well as double. */
static wchar_t **split_command_line(void)
{
    wchar_t *at = _wcsdup(GetCommandLineW());
    wchar_t **words = at ? calloc(wcslen(at) + 1, sizeof *words) : NULL, **next = words;
    require(words, "allocate memory");
    while (*(at += wcsspn(at, L" \t"))) {
        wchar_t *end = *next++ = at, quote = 0;
        for (; *at && (quote || !wcschr(L" \t", *at)); at++) {
            if (quote != '\'' && at[0] == '\\' && at[1] == '"')
                *end++ = *++at;
            else if (quote ? *at == quote : *at == '"' || *at == '\'')
                quote = quote ? 0 : *at;
            else
                *end++ = *at;
        }
        at += *at != 0;
        *end = 0;
    }
    return words;
}

static void write_arguments(void)
{
    static wchar_t program[LONGEST_PATH];
    require(GetModuleFileNameW(NULL, program, LONGEST_PATH), "find its own name");
    require(GetLongPathNameW(program, program, LONGEST_PATH), "find its own name");
    *wcsrchr(program, '.') = 0;
    wchar_t **arguments = split_command_line();
    arguments[0] = wcsrchr(program, '\\') + 1;
    FILE *file = create(L"arguments");
    for (; *arguments; arguments++)
        write_text(file, *arguments);
    require(fclose(file) == 0, "write a temporary file");
}

static void write_environment(void)
{
    const wchar_t *variable = GetEnvironmentStringsW();
    require(variable, "read the environment");
    FILE *file = create(L"environment");
    for (; *variable; variable += wcslen(variable) + 1)
        write_text(file, variable);
    require(fclose(file) == 0, "write a temporary file");
}

static DWORD WINAPI run_on_host(void *unused)
{
    (void)unused;
    wchar_t *current = _wgetcwd(NULL, 0);
    require(current, "find the current folder");
    char *arguments[] = {HOST_SCRIPT, host_path(folder), host_path(current), NULL};
    return (DWORD)wine_spawn(arguments, true);
}

static void relay(FILE *from, FILE *to)
{
    char buffer[4096];
    require(fseek(from, 0, SEEK_CUR) == 0, "read past what was the end of the output");
    for (size_t size; (size = fread(buffer, 1, sizeof buffer, from)) > 0;)
        fwrite(buffer, 1, size, to);
    fflush(to);
}

int main(void)
{
    wine_get_unix_file_name = find("kernel32", "wine_get_unix_file_name");
    wine_spawn = find("ntdll", "__wine_unix_spawnvp");
    wchar_t temporary[MAX_PATH];
    require(GetTempPathW(MAX_PATH, temporary), "find the temporary folder");
    swprintf(folder, MAX_PATH, L"%lsbridge-%lu-%llu", temporary, GetCurrentProcessId(),
             GetTickCount64());
    require(CreateDirectoryW(folder, NULL), "create a temporary folder");
    write_arguments();
    write_environment();
    FILE *output = create(L"output"), *errors = create(L"errors");
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);

    HANDLE thread = CreateThread(NULL, 0, run_on_host, NULL, 0, NULL);
    require(thread, "start a thread");
    for (bool is_running = true; is_running;) {
        is_running = WaitForSingleObject(thread, POLL_MS) == WAIT_TIMEOUT;
        relay(output, stdout);
        relay(errors, stderr);
    }
    DWORD status;
    require(GetExitCodeThread(thread, &status), "read the exit status");
    fclose(output);
    fclose(errors);
    const wchar_t *files[] = {L"arguments", L"environment", L"output", L"errors"};
    for (size_t i = 0; i < ARRAYSIZE(files); i++)
        require(DeleteFileW(in_folder(files[i])), "remove a temporary file");
    require(RemoveDirectoryW(folder), "remove a temporary folder");
    return (int)status;
}
