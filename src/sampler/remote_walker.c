#include "sampler/remote_walker.h"

#include "os/os.h"

struct remote_walker *remote_walker_create(int32_t pid, const struct process_map *map,
                                           const struct r_internals *internals,
                                           struct remote_workspace *workspace)
{
    struct remote_walker *walker = pages_create(sizeof *walker);
    walker->r_thread = pid;
    walker->script_line = map->script_line;

    walker->space.modules.debug_list = map->debug_list;
    walker->space.modules.program_header = map->program_header;
    walker->unwinder = (struct unwinder){&walker->space, map->stack, workspace->frames,
                                         COUNT_OF(workspace->frames)};
    walker->stack = (struct item_buffer){workspace->items, COUNT_OF(workspace->items)};
    memcpy(walker->runtime.exports, map->r_exports, sizeof map->r_exports);
    walker->runtime.internals = *internals;
    if (internals->layout.srcref != 0) {
        walker->r = pages_create(sizeof *walker->r);
        walker_init(walker->r, &walker->space.memory, &walker->runtime, &workspace->r);
        walker->r->base = map->base;
        walker->r->base.count = MIN(map->base.count, R_BASE_LIMIT);
    }
    return walker;
}

void remote_walker_destroy(struct remote_walker *walker)
{
    pages_destroy(walker->r, sizeof *walker->r);
    pages_destroy(walker, sizeof *walker);
}

/* Whether the thread that was just unwound is the one that R's contexts belong to. */
static bool runs_r(struct remote_walker *walker, int32_t tid)
{
    const struct unwinder *unwinder = &walker->unwinder;
    uintptr_t eval = walker->runtime.exports[R_EXPORT_EVAL];
    uint32_t r_module = modules_find(&walker->space.modules, eval);
    bool is_in_r = !unwinder->reached_root;
    bool evaluates = false;
    for (size_t i = 0; i < unwinder->count; i++) {
        is_in_r |= unwinder->frames[i].module == r_module;
        evaluates |= unwinder->frames[i].function == eval;
    }
    if (evaluates && !walker->is_r_thread_in_r)
        walker->r_thread = tid;
    if (tid == walker->r_thread)
        walker->is_r_thread_in_r = is_in_r;
    return tid == walker->r_thread && is_in_r;
}

static uint32_t read_script_line(const struct remote_walker *walker)
{
    const struct memory *memory = &walker->space.memory;
    if (!walker->script_environment)
        return (uint32_t)memory_int(memory, walker->script_line);
    r_object line = r_variable(memory, walker->script_environment, R_NAME("line"));
    return (uint32_t)MAX(r_integer(memory, line, 0), 0);
}

bool remote_walker_walk(struct remote_walker *walker, struct remote_thread *thread,
                        const struct registers *registers, const struct encoder *encoder)
{
    remote_memory_refresh(&thread->memory);
    walker->space.memory = remote_memory_source(&thread->memory);
    walker->unwinder.bounds = thread->bounds;
    unwinder_run(&walker->unwinder, registers, SIZE_MAX);

    struct r_walker *r = walker->r && runs_r(walker, thread->tid) ? walker->r : NULL;
    if (r)
        r->reader.script_line = read_script_line(walker);
    struct definition_sink sink = encoder_sink(encoder);
    return !thread->memory.is_forbidden &&
           walker_merge(&walker->unwinder, r, &sink, &walker->stack);
}
