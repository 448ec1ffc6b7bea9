/* The hooks for malloc, free and their kin. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "backend/linux/plugins/memory/hooks.h"
#include "backend/linux/plugins/memory/r_heap.h"
#include "base/macros.h"

/* libc's other functions, such as strdup and reallocarray, call these. */
#define FAMILY(X)                                                                                  \
    X(free)                                                                                        \
    X(calloc)                                                                                      \
    X(realloc) X(posix_memalign) X(aligned_alloc) X(memalign) X(valloc) X(pvalloc) X(malloc)

#define AS_FIELD(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
static struct {
    FAMILY(AS_FIELD)
} next;
static atomic_bool is_resolved;

__thread const void *last_allocated;

static void *find_next(const char *name)
{
    return dlsym(RTLD_NEXT, name);
}

static void resolve(void *(*find)(const char *name))
{
#define RESOLVE(name) next.name = (__typeof__(next.name))(uintptr_t)find(#name);
    FAMILY(RESOLVE)
    is_resolved = next.malloc != NULL;
}

/* The first call comes before any constructor. dlsym may allocate, and copes with being refused. */
static bool resolve_early(void)
{
    static __thread bool is_resolving;
    imports_acquire();
    if (is_resolved || is_resolving)
        return is_resolved;
    is_resolving = true;
    resolve(find_next);
    is_resolving = false;
    return true;
}

static inline bool is_ready(void)
{
    return __builtin_expect(atomic_load_explicit(&is_resolved, memory_order_acquire), true) ||
           resolve_early();
}

void malloc_hooks_resolve(void)
{
    resolve(meter.host->imports_resolve);
}

void *malloc_hooks_allocator(void)
{
    return is_ready() ? (void *)(uintptr_t)next.malloc : NULL;
}

static inline void *count(void *block, size_t size, uintptr_t caller)
{
    last_allocated = block;
    if (block && meter_is_due(size))
        meter_record(block, size, r_heap_type_of(size, caller), caller);
    return block;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
EXPORTED void *malloc(size_t size)
{
    return is_ready() ? count(next.malloc(size), size, CALLER) : NULL;
}

EXPORTED void *calloc(size_t items, size_t size)
{
    return is_ready() ? count(next.calloc(items, size), items * size, CALLER) : NULL;
}

/* The recorder must hear of the old block's end before another thread can be given its address. */
EXPORTED void *realloc(void *old, size_t size)
{
    if (!is_ready())
        return NULL;
    bool was_recorded = meter_release(old);
    void *block = next.realloc(old, size);
    if (was_recorded && !block && size != 0)
        meter_restore(old);
    return count(block, size, CALLER);
}

EXPORTED void free(void *block)
{
    meter_release(block);
    if (is_ready())
        next.free(block);
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size)
{
    int error = is_ready() ? next.posix_memalign(block, alignment, size) : ENOMEM;
    if (error == 0)
        count(*block, size, CALLER);
    return error;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    return is_ready() ? count(next.aligned_alloc(alignment, size), size, CALLER) : NULL;
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    return is_ready() ? count(next.memalign(alignment, size), size, CALLER) : NULL;
}

EXPORTED void *valloc(size_t size)
{
    return is_ready() ? count(next.valloc(size), size, CALLER) : NULL;
}

EXPORTED void *pvalloc(size_t size)
{
    return is_ready() ? count(next.pvalloc(size), size, CALLER) : NULL;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

#define AS_REDIRECTION(name) REDIRECTION(name),
static const struct redirection redirections[] = {FAMILY(AS_REDIRECTION)};
struct redirector malloc_hooks = {redirections, COUNT_OF(redirections), .includes_own = true};
