/* The hooks for mmap and its kin.
 *
 * A mapping counts if it is anonymous, large and writable. Pages that were never touched count too:
 * this is what was asked for, as it is for malloc. */
#include <dlfcn.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backend/linux/plugins/memory/hooks.h"
#include "base/macros.h"

enum { SMALLEST_MAPPING = 64 * 1024 };

static struct {
    __typeof__(mmap) *mmap;
    __typeof__(munmap) *munmap;
    __typeof__(mremap) *mremap;
} next;
static struct code_range allocator_code;
static struct code_range regex_code;
static atomic_bool has_mappings;

static bool is_counted(uintptr_t caller)
{
    return meter_mode() != MEMORY_OFF && !range_holds(allocator_code, caller) &&
           !range_holds(regex_code, caller);
}

static void count(void *start, size_t size, uintptr_t caller)
{
    has_mappings = true;
    tracked_add(start);
    meter_record(start, size, BLOCK_MAPPING, caller);
}

/* Says whether a counted mapping starts there. The recorder sees to the parts of others. */
static bool release(void *start, size_t size, uintptr_t caller)
{
    if (!has_mappings || !is_counted(caller))
        return false;
    meter.host->send_release(EVENT_UNMAPPING, (uintptr_t)start, size);
    return tracked_remove(start);
}

/* An allocator may map while dlsym is calling it, so until the constructor has run these go
 * straight to the kernel. NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
EXPORTED void *mmap(void *address, size_t size, int access, int flags, int fd, off_t offset)
{
    if (flags & MAP_FIXED)
        release(address, size, CALLER);
    void *start = next.mmap ? next.mmap(address, size, access, flags, fd, offset)
                            : (void *)syscall(SYS_mmap, address, size, (long)access, (long)flags,
                                              (long)fd, offset);
    if (start != MAP_FAILED && (flags & MAP_ANONYMOUS) && (access & PROT_WRITE) &&
        size >= SMALLEST_MAPPING && is_counted(CALLER))
        count(start, size, CALLER);
    return start;
}

EXPORTED __typeof__(mmap) mmap64 __attribute__((alias("mmap")));

EXPORTED int munmap(void *start, size_t size)
{
    release(start, size, CALLER);
    return next.munmap ? next.munmap(start, size) : (int)syscall(SYS_munmap, start, size);
}

EXPORTED void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    void *address = va_arg(arguments, void *);
    va_end(arguments);
    bool was_counted = release(old, old_size, CALLER);
    void *start = next.mremap
                      ? next.mremap(old, old_size, size, flags, address)
                      : (void *)syscall(SYS_mremap, old, old_size, size, (long)flags, address);
    if (was_counted)
        count(start == MAP_FAILED ? old : start, start == MAP_FAILED ? old_size : size, CALLER);
    return start;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void *find_next(const char *name)
{
    return dlsym(RTLD_NEXT, name);
}

static void resolve(void *(*find)(const char *name))
{
    next.mmap = (__typeof__(next.mmap))(uintptr_t)find("mmap");
    next.munmap = (__typeof__(next.munmap))(uintptr_t)find("munmap");
    next.mremap = (__typeof__(next.mremap))(uintptr_t)find("mremap");
}

__attribute__((constructor)) static void resolve_early(void)
{
    resolve(find_next);
}

void mapping_hooks_resolve(struct code_range allocator, struct code_range regex, bool is_preloaded)
{
    regex_code = regex;
    allocator_code = allocator;
    if (!is_preloaded)
        resolve(meter.host->imports_resolve);
}

static const struct redirection redirections[] = {REDIRECTION(mmap), REDIRECTION(mmap64),
                                                  REDIRECTION(munmap), REDIRECTION(mremap)};
struct redirector mapping_hooks = {redirections, COUNT_OF(redirections)};
