/* A regular file's new contents go to a temporary file in its folder, which is then renamed. */
#include <errno.h>
#include <io.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/heap.h"
#include "os/os.h"
#include "os/windows/errors.h"
#include "os/windows/handles.h"
#include "os/windows/temporary.h"
#include "os/windows/wide.h"

struct output_stream {
    FILE *stream;
    char *path;
    char *temporary_path; /* NULL for a device or a pipe */
};

/* A process has one such file at a time. */
static char *_Atomic path_to_remove;

/* It runs in a thread of its own, after which the process ends. */
static BOOL WINAPI remove_at_interrupt(DWORD event)
{
    (void)event;
    char *path = atomic_exchange(&path_to_remove, NULL);
    if (path)
        file_remove(path);
    free(path);
    return FALSE;
}

/* Who may read and write the file, or NULL if it is not there or has no such list. */
static SECURITY_DESCRIPTOR *read_permissions(const char *path)
{
    wchar_t *wide = wide_path(path);
    DWORD size = 0;
    GetFileSecurityW(wide, DACL_SECURITY_INFORMATION, NULL, 0, &size);
    SECURITY_DESCRIPTOR *permissions = heap_array(size, 1);
    if (size == 0 || !GetFileSecurityW(wide, DACL_SECURITY_INFORMATION, permissions, size, &size)) {
        free(permissions);
        permissions = NULL;
    }
    free(wide);
    return permissions;
}

static HANDLE create_beside(struct output_stream *output)
{
    if (!(output->temporary_path = temporary_name_beside(output->path)))
        return INVALID_HANDLE_VALUE;
    path_to_remove = heap_string(output->temporary_path);
    SetConsoleCtrlHandler(remove_at_interrupt, TRUE);
    SECURITY_ATTRIBUTES security = {sizeof security, read_permissions(output->path)};
    wchar_t *wide = wide_path(output->temporary_path);
    HANDLE handle = CreateFileW(wide, GENERIC_WRITE, SHARE_ALL, &security, CREATE_NEW,
                                FILE_ATTRIBUTE_NORMAL, NULL);
    if (handle == INVALID_HANDLE_VALUE)
        windows_fail();
    free(wide);
    free(security.lpSecurityDescriptor);
    return handle;
}

static HANDLE open_handle(struct output_stream *output, const char *path)
{
    struct file_status status;
    bool exists = file_status(path, &status);
    if (!exists && (errno != ENOENT || !path[0]))
        return INVALID_HANDLE_VALUE;
    if (exists && status.kind == FILE_OTHER)
        return handle_open(path, GENERIC_WRITE, OPEN_EXISTING, 0);
    errno = EISDIR;
    if (exists && (status.kind == FILE_FOLDER || !file_is_writable(path)))
        return INVALID_HANDLE_VALUE;
    output->path = FIRST_OF(path_real(path), heap_string(path));
    return create_beside(output);
}

/* Frees `output`, and sets errno to the first failure's. */
static bool finish(struct output_stream *output, int cause)
{
    if (output->temporary_path) {
        if (!cause && !file_rename(output->temporary_path, output->path))
            cause = errno;
        if (cause)
            file_remove(output->temporary_path);
        SetConsoleCtrlHandler(remove_at_interrupt, FALSE);
        free(atomic_exchange(&path_to_remove, NULL));
    }
    free(output->temporary_path);
    free(output->path);
    free(output);
    errno = cause;
    return cause == 0;
}

struct output_stream *output_stream_open(const char *path, FILE **stream)
{
    struct output_stream *output = HEAP_NEW(struct output_stream);
    int fd = handle_to_descriptor(open_handle(output, path));
    *stream = output->stream = fd >= 0 ? _fdopen(fd, "wb") : NULL;
    if (*stream)
        return output;
    int cause = errno;
    if (fd >= 0)
        close(fd);
    finish(output, cause);
    return NULL;
}

/* A server or a quota may report a failed write only when the file is flushed. */
bool output_stream_close(struct output_stream *output)
{
    bool is_written =
        fflush(output->stream) == 0 && !ferror(output->stream) &&
        (!output->temporary_path ||
         FlushFileBuffers(handle_of_descriptor(fileno(output->stream))) || windows_fail());
    int cause = is_written ? 0 : FIRST_OF(errno, EIO);
    bool is_closed = fclose(output->stream) == 0;
    return finish(output, FIRST_OF(cause, is_closed ? 0 : errno));
}
