#include "backend/windows/command.h"

#include <errno.h>

#include "backend/backend.h"
#include "backend/windows/r_process.h"
#include "os/windows/start.h"

static PROCESS_INFORMATION started;

/* The one in R's bin only starts that in bin/x64, through cmd.exe, and does not outlive a Ctrl-C.
 */
char *backend_find_rscript(void)
{
    char *path = path_find_program("Rscript");
    char *home = path ? path_parent(path, 2) : r_home_from_registry();
    char *inner = home ? heap_format("%s/bin/x64/Rscript.exe", home) : NULL;
    bool has_inner = inner && path_exists(inner);
    free(home);
    free(has_inner ? path : inner);
    return has_inner ? inner : path;
}

struct error *command_start(char *const *arguments, HANDLE *process)
{
    const HANDLE standard[] = {GetStdHandle(STD_INPUT_HANDLE), GetStdHandle(STD_OUTPUT_HANDLE),
                               GetStdHandle(STD_ERROR_HANDLE)};
    if (!start_process(arguments, standard, 0, &started))
        return errno == ENOENT
                   ? error_create(ERROR_NO_PROGRAM, "cannot run %s: there is no such program",
                                  arguments[0])
                   : error_create(ERROR_NOT_EXECUTABLE, "cannot run %s: %s", arguments[0],
                                  os_explain(errno));
    *process = started.hProcess;
    CloseHandle(started.hThread);
    return NULL;
}

DWORD command_exit_code(void)
{
    DWORD code = EXIT_FAILURE;
    GetExitCodeProcess(started.hProcess, &code);
    return code;
}

void backend_exit_like(pid_t child)
{
    (void)child;
    exit((int)command_exit_code());
}
