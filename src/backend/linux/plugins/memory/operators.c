/* The hooks for C++'s operator new and operator delete.
 *
 * These are never exported: R loads each package's C++ runtime where no lookup from here would find
 * it. An exception passes through them, since they hold nothing. */
#include "backend/linux/plugins/memory/hooks.h"
#include "base/macros.h"

/* By the Itanium ABI's names. Whatever follows the size or the block is passed on unread. */
#define NEW_OPERATORS(X)                                                                           \
    X(_Znwm)                                                                                       \
    X(_Znam)                                                                                       \
    X(_ZnwmRKSt9nothrow_t)                                                                         \
    X(_ZnamRKSt9nothrow_t)                                                                         \
    X(_ZnwmSt11align_val_t)                                                                        \
    X(_ZnamSt11align_val_t)                                                                        \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t) X(_ZnamSt11align_val_tRKSt9nothrow_t)
#define DELETE_OPERATORS(X)                                                                        \
    X(_ZdlPv)                                                                                      \
    X(_ZdaPv)                                                                                      \
    X(_ZdlPvm)                                                                                     \
    X(_ZdaPvm)                                                                                     \
    X(_ZdlPvRKSt9nothrow_t)                                                                        \
    X(_ZdaPvRKSt9nothrow_t)                                                                        \
    X(_ZdlPvSt11align_val_t)                                                                       \
    X(_ZdaPvSt11align_val_t)                                                                       \
    X(_ZdlPvmSt11align_val_t)                                                                      \
    X(_ZdaPvmSt11align_val_t)                                                                      \
    X(_ZdlPvSt11align_val_tRKSt9nothrow_t) X(_ZdaPvSt11align_val_tRKSt9nothrow_t)

typedef void *operator_function(uintptr_t first, uintptr_t second, uintptr_t third);

#define AS_INDEX(name) INDEX##name,
enum { NEW_OPERATORS(AS_INDEX) DELETE_OPERATORS(AS_INDEX) OPERATOR_COUNT };

static operator_function *next[OPERATOR_COUNT];

static operator_function *next_of(size_t index)
{
    imports_acquire();
    return next[index];
}

static void *allocate(operator_function *function, size_t size, uintptr_t second, uintptr_t third,
                      uintptr_t caller)
{
    last_allocated = NULL;
    void *block = function(size, second, third);
    if (block != last_allocated && meter_is_due(size))
        meter_record(block, size, BLOCK_MALLOC, caller);
    last_allocated = block;
    return block;
}

#define AS_NEW(name)                                                                               \
    static void *hook##name(uintptr_t size, uintptr_t second, uintptr_t third)                     \
    {                                                                                              \
        return allocate(next_of(INDEX##name), size, second, third, CALLER);                        \
    }
NEW_OPERATORS(AS_NEW)

/* If the operator calls free, the recorder hears twice of the block's end, which does no harm. */
#define AS_DELETE(name)                                                                            \
    static void *hook##name(uintptr_t block, uintptr_t second, uintptr_t third)                    \
    {                                                                                              \
        meter_release((const void *)block);                                                        \
        return next_of(INDEX##name)(block, second, third);                                         \
    }
DELETE_OPERATORS(AS_DELETE)

static struct redirection chosen[OPERATOR_COUNT];
struct redirector operator_hooks = {chosen};

void operator_hooks_resolve(struct code_range allocator)
{
#define AS_REDIRECTION(name) {#name, (void (*)(void))hook##name},
    static const struct redirection all[] = {NEW_OPERATORS(AS_REDIRECTION)
                                                 DELETE_OPERATORS(AS_REDIRECTION)};
    operator_hooks.count = 0;
    for (size_t i = 0; i < OPERATOR_COUNT; i++) {
        void *function = meter.host->imports_resolve(all[i].name);
        if (range_holds(allocator, (uintptr_t)function)) {
            next[i] = (operator_function *)(uintptr_t)function;
            chosen[operator_hooks.count++] = all[i];
        }
    }
}
