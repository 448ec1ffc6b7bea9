/* gperftools' function that gives the caller its own stack. Signal-safe. */
#include <errno.h>
#include <link.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backend/linux/agent/plugin.h"
#include "backend/linux/gperftools/profiler.h"
#include "backend/linux/machine.h"
#include "base/macros.h"
#include "unwind/unwind.h"

#include "base/guest.h"

enum { FRAME_LIMIT = 256, SMALLEST_PAGE = 4096, KERNEL_MASK_SIZE = 8 };

/* There is no handler here to catch a fault. The kernel reads a mask before it refuses a request.
 */
static const void *view_if_readable(void *source, uintptr_t address, size_t size)
{
    (void)source;
    for (uintptr_t page = address & -SMALLEST_PAGE; page < address + MAX(size, 1);
         page += SMALLEST_PAGE)
        if (page == 0 || syscall(SYS_rt_sigprocmask, -1, page, NULL, KERNEL_MASK_SIZE) == 0 ||
            errno != EINVAL)
            return NULL;
    return address + size < address ? NULL : (const void *)address;
}

static struct address_space space;

EXPORTED int ProfilerGetStackTrace(void **addresses, int limit, int skip, const void *context)
{
    int saved_errno = errno;
    space.memory.view = view_if_readable;
    space.modules.debug_list = (uintptr_t)&_r_debug;
    space.modules.program_header = getauxval(AT_PHDR) & -getauxval(AT_PAGESZ);

    struct registers registers = {0};
    if (context)
        registers_from_context(&registers, context);
    else
        registers_from_here(&registers);
    struct native_frame frames[FRAME_LIMIT];
    struct unwinder unwinder = {
        &space, {registers.value[REGISTER_SP] - RED_ZONE, INTPTR_MAX}, frames, FRAME_LIMIT};
    size_t first = context ? 0 : 1 + (size_t)MAX(skip, 0);
    unwinder_run(&unwinder, &registers, first + (size_t)MAX(limit, 0));

    int count = 0;
    for (size_t i = first; i < unwinder.count && count < limit; i++)
        addresses[count++] = (void *)(frames[i].pc + (i > 0));
    errno = saved_errno;
    return count;
}
