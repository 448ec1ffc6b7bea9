/* Signal-safe. */
#include "backend/linux/wire/shared_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/guest.h"

int shared_file_create(size_t size)
{
    /* Growing a file past `ulimit -f` would kill the process with SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size) {
        errno = EFBIG;
        return -1;
    }
    int fd = memfd_create("mixprof", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd >= 0 &&
        (ftruncate(fd, (off_t)size) != 0 || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) != 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

size_t shared_file_size(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
}
