/* The parts of os.h for which POSIX has no call. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/heap.h"
#include "os/os.h"

const char os_name[] = "linux";

/* A recorder writes its file every two seconds. */
enum { IN_USE_SECONDS = 30 };

static bool is_in_use(int fd)
{
    struct stat status;
    return fstat(fd, &status) != 0 || time(NULL) - status.st_mtime <= IN_USE_SECONDS;
}

/* The lock belongs to the open file, so SQLite's closing of its own descriptors does not drop it,
 * and it is on a byte that SQLite never locks. */
int file_open_locked(const char *path)
{
    const int flags = O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    int fd = open(path, flags | O_EXCL, 0666);
    bool is_new = fd >= 0;
    if (!is_new && errno == EEXIST)
        fd = open(path, flags, 0666);
    struct flock first_byte = {.l_type = F_WRLCK, .l_len = 1};
    if (fd < 0 || fcntl(fd, F_OFD_SETLK, &first_byte) == 0 ||
        (errno != EAGAIN && errno != EACCES && (is_new || !is_in_use(fd))))
        return fd;
    close(fd);
    errno = EBUSY;
    return -1;
}

/* Lustre without its flock option says ENOSYS, and NFS without lockd ENOLCK. */
bool file_lacks_locks(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct flock second_byte = {.l_type = F_RDLCK, .l_start = 1, .l_len = 1};
    bool lacks =
        fd >= 0 && fcntl(fd, F_SETLK, &second_byte) != 0 && errno != EAGAIN && errno != EACCES;
    if (fd >= 0)
        close(fd);
    return lacks;
}

int folder_open(const char *path)
{
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

char *path_of_descriptor(int fd)
{
    char *link = heap_format("/proc/self/fd/%d", fd);
    char path[PATH_MAX];
    struct stat status;
    bool has_path = fstat(fd, &status) == 0 && status.st_nlink > 0 && realpath(link, path);
    free(link);
    return has_path ? heap_string(path) : NULL;
}

char *path_of_support(void)
{
    char executable[PATH_MAX];
    if (!realpath("/proc/self/exe", executable))
        return NULL;
    char *prefix = path_parent(executable, 2);
    char *folder = heap_format("%s/lib/mixprof", prefix);
    free(prefix);
    return folder;
}

char *folder_current(void)
{
    return get_current_dir_name();
}
