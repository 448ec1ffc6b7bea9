/* Preloaded into mixprof, and not into what that starts, to make one of its calls fail.
 *
 *   FAULT_KIND   "write" for the calls that change a file, or "allocation"
 *   FAULT_AT     which call of that kind fails, from 1
 *   FAULT_LASTS  if set, all later ones fail too
 *   FAULT_MARK   a folder that is made once a call has failed */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

static const char *kind;
static const char *mark;
static long fault_at;
static bool lasts;
static pid_t owner;
static atomic_long calls;

__attribute__((constructor)) static void start(void)
{
    fault_at = atol(getenv("FAULT_AT"));
    lasts = getenv("FAULT_LASTS");
    mark = getenv("FAULT_MARK");
    owner = getpid();
    kind = getenv("FAULT_KIND");
    unsetenv("LD_PRELOAD");
}

static bool fails(const char *call_kind, int cause)
{
    if (!kind || strcmp(kind, call_kind) != 0 || getpid() != owner)
        return false;
    long number = ++calls;
    if (number < fault_at || (number > fault_at && !lasts))
        return false;
    mkdir(mark, 0700);
    errno = cause;
    return true;
}

#define WRITE(...) (fails("write", EIO) ? -1 : syscall(__VA_ARGS__))

ssize_t pwrite64(int fd, const void *bytes, size_t size, off64_t offset)
{
    return WRITE(SYS_pwrite64, fd, bytes, size, offset);
}

int fsync(int fd)
{
    return (int)WRITE(SYS_fsync, fd);
}

int fdatasync(int fd)
{
    return (int)WRITE(SYS_fdatasync, fd);
}

int ftruncate64(int fd, off64_t size)
{
    return (int)WRITE(SYS_ftruncate, fd, size);
}

int rename(const char *from, const char *to)
{
    return (int)WRITE(SYS_renameat, AT_FDCWD, from, AT_FDCWD, to);
}

int unlink(const char *path)
{
    return (int)WRITE(SYS_unlinkat, AT_FDCWD, path, 0);
}

/* Nothing is gained here by the pauses between tries. */
int nanosleep(const struct timespec *length, struct timespec *left)
{
    return 0;
}

void *malloc(size_t size)
{
    return fails("allocation", ENOMEM) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return fails("allocation", ENOMEM) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    return fails("allocation", ENOMEM) ? NULL : __libc_realloc(block, size);
}

void *mmap(void *address, size_t size, int access, int flags, int fd, off_t offset)
{
    return fails("allocation", ENOMEM)
               ? MAP_FAILED
               : (void *)syscall(SYS_mmap, address, size, access, flags, fd, offset);
}
