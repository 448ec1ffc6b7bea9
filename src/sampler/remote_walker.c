#include "sampler/remote_walker.h"

struct remote_walker *remote_walker_create(pid_t pid, const struct process_map *map,
                                           const struct r_internals *internals,
                                           struct remote_workspace *workspace)
{
    struct remote_walker *outside = heap_pages(sizeof *outside);
    outside->r_thread = pid;
    outside->script_line = map->script_line;

    outside->space.modules.debug_list = map->debug_list;
    outside->space.modules.program_header = map->program_header;
    outside->unwinder = (struct unwinder){&outside->space, map->stack, workspace->frames,
                                          COUNT_OF(workspace->frames)};
    outside->stack = (struct item_buffer){workspace->items, COUNT_OF(workspace->items)};
    memcpy(outside->runtime.exports, map->r_exports, sizeof map->r_exports);
    outside->runtime.internals = *internals;
    if (internals->layout.srcref != 0) {
        outside->r = heap_pages(sizeof *outside->r);
        walker_init(outside->r, &outside->space.memory, &outside->runtime, &workspace->r);
        outside->r->base = map->base;
        outside->r->base.count = MIN(map->base.count, R_BASE_LIMIT);
    }
    return outside;
}

void remote_walker_destroy(struct remote_walker *outside)
{
    heap_free_pages(outside->r, sizeof *outside->r);
    heap_free_pages(outside, sizeof *outside);
}

/* Whether the thread that was just unwound is the one that R's contexts belong to. */
static bool runs_r(struct remote_walker *outside, pid_t tid)
{
    const struct unwinder *unwinder = &outside->unwinder;
    uintptr_t eval = outside->runtime.exports[R_EXPORT_EVAL];
    uint32_t r_module = modules_find(&outside->space.modules, eval);
    bool is_in_r = !unwinder->reached_root;
    bool evaluates = false;
    for (size_t i = 0; i < unwinder->count; i++) {
        is_in_r |= unwinder->frames[i].module == r_module;
        evaluates |= unwinder->frames[i].function == eval;
    }
    if (evaluates && !outside->is_r_thread_in_r)
        outside->r_thread = tid;
    if (tid == outside->r_thread)
        outside->is_r_thread_in_r = is_in_r;
    return tid == outside->r_thread && is_in_r;
}

bool remote_walker_walk(struct remote_walker *outside, struct remote_thread *thread,
                        const struct registers *registers, const struct encoder *encoder)
{
    remote_memory_refresh(&thread->remote);
    outside->space.memory = remote_memory_source(&thread->remote);
    outside->unwinder.bounds = thread->bounds;
    unwinder_run(&outside->unwinder, registers, SIZE_MAX);

    struct r_walker *r = outside->r && runs_r(outside, thread->tid) ? outside->r : NULL;
    if (r)
        r->reader.script_line = (uint32_t)memory_int(&outside->space.memory, outside->script_line);
    struct definition_sink sink = encoder_sink(encoder);
    return !thread->remote.is_forbidden &&
           walker_merge(&outside->unwinder, r, &sink, &outside->stack);
}
