/* The parts of os.h for which POSIX has no call. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/heap.h"
#include "os/os.h"

const char os_name[] = "linux";

/* The lock belongs to the open file, so SQLite's closing of its own descriptors does not drop it,
 * and it is on a byte that SQLite never locks. A file system without locks cannot refuse. */
int file_open_locked(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666);
    struct flock first_byte = {.l_type = F_WRLCK, .l_len = 1};
    if (fd < 0 || fcntl(fd, F_OFD_SETLK, &first_byte) == 0 || (errno != EAGAIN && errno != EACCES))
        return fd;
    close(fd);
    errno = EBUSY;
    return -1;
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
