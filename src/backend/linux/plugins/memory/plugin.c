/* The memory plug-in. `run` preloads it, in front of any other allocator. Loaded late, it redirects
 * each library's imports instead, and those hooks stay, idle, when the recording is over. */
#include <dlfcn.h>

#include "backend/linux/plugins/memory/hooks.h"
#include "backend/linux/plugins/memory/r_heap.h"

static bool is_preloaded;

static int match_segment(struct dl_phdr_info *library, size_t size, void *state)
{
    (void)size;
    struct code_range *range = state;
    for (const Elf64_Phdr *segment = library->dlpi_phdr;
         segment < library->dlpi_phdr + library->dlpi_phnum; segment++) {
        uintptr_t start = library->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && range->start - start < segment->p_memsz) {
            *range = (struct code_range){start, start + segment->p_memsz};
            return true;
        }
    }
    return false;
}

/* The code of the library that `address` is in; empty if there is none. */
static struct code_range code_around(uintptr_t address)
{
    struct code_range range = {address, address};
    meter.host->libraries_each(match_segment, &range);
    return range;
}

static void notice_libraries(void)
{
    if (operator_hooks.count > 0)
        meter.host->imports_redirect_all(&operator_hooks);
    if (!is_preloaded) {
        meter.host->imports_redirect_all(&malloc_hooks);
        meter.host->imports_redirect_all(&mapping_hooks);
    }
}

static void start(const struct plugin_host *host)
{
    meter.host = host;
    void *program = dlopen(NULL, RTLD_LAZY);
    is_preloaded = dlsym(program, MEMORY_PLUGIN_SYMBOL) != NULL;
    dlclose(program);
    if (!is_preloaded)
        malloc_hooks_resolve();
    else if (!range_holds(code_around((uintptr_t)start),
                          (uintptr_t)host->imports_resolve("malloc")))
        host->note("Native memory and R's large vectors were not measured: the program, or a "
                   "sanitizer, has a malloc that comes before mixprof's.");
    struct code_range allocator = code_around((uintptr_t)malloc_hooks_allocator());
    operator_hooks_resolve(allocator);
    mapping_hooks_resolve(allocator,
                          code_around((uintptr_t)host->imports_resolve("pcre2_jit_stack_create_8")),
                          is_preloaded);
    notice_libraries();
    if (host->hello->map.r_exports[R_EXPORT_EVAL] != 0)
        r_heap_start(code_around((uintptr_t)host->imports_resolve("R_gc")));
    tracked_clear();
    meter_restart_thread();
    meter.mode = host->settings->flags & SETTINGS_EXACT_MEMORY ? MEMORY_EXACT : MEMORY_SAMPLED;
}

/* What the child inherits is its parent's to answer for. */
static void resume_after_fork(bool is_recorded)
{
    meter.mode = is_recorded ? meter.mode : MEMORY_OFF;
    tracked_clear();
    meter_restart_thread();
}

static void stop(void)
{
    meter.mode = MEMORY_OFF;
    r_heap_stop();
}

EXPORTED const struct plugin mixprof_memory_plugin = {start, notice_libraries, resume_after_fork,
                                                      stop};
