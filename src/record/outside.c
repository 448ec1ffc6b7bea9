#include "record/outside.h"

struct outside *outside_create(pid_t pid, const struct process_map *map,
                               const struct r_internals *internals)
{
    struct outside *outside = heap_pages(sizeof *outside);
    outside->remote.pid = pid;
    outside->script_line = map->script_line;
    outside->space.memory = remote_memory(&outside->remote);
    outside->space.modules.debug_list = map->debug_list;
    outside->space.modules.program_header = map->program_header;
    outside->unwinder = (struct unwinder){
        &outside->space, map->stack, heap_pages(MAIN_FRAME_LIMIT * sizeof(struct native_frame)),
        MAIN_FRAME_LIMIT};
    size_t capacity = (size_t)MAIN_FRAME_LIMIT * ITEMS_A_FRAME;
    outside->stack =
        (struct item_buffer){heap_pages(capacity * sizeof(struct stack_item)), capacity};
    memcpy(outside->runtime.exports, map->r_exports, sizeof map->r_exports);
    outside->runtime.internals = *internals;
    if (internals->layout.srcref != 0) {
        outside->r = heap_pages(sizeof *outside->r);
        outside->r->reader.memory = &outside->space.memory;
        outside->r->base = map->base;
        outside->r->base.count = MIN(map->base.count, R_BASE_LIMIT);
        outside->r->reader.runtime = &outside->runtime;
    }
    return outside;
}

void outside_destroy(struct outside *outside)
{
    remote_deinit(&outside->remote);
    heap_free_pages(outside->r, sizeof *outside->r);
    heap_free_pages(outside->unwinder.frames,
                    outside->unwinder.capacity * sizeof(struct native_frame));
    heap_free_pages(outside->stack.items, outside->stack.capacity * sizeof(struct stack_item));
    heap_free_pages(outside, sizeof *outside);
}

bool outside_walk(struct outside *outside, const struct registers *registers,
                  const struct encoder *encoder)
{
    remote_refresh(&outside->remote);
    if (outside->r)
        outside->r->reader.script_line =
            (uint32_t)memory_int(&outside->space.memory, outside->script_line);
    unwinder_run(&outside->unwinder, registers, SIZE_MAX);
    struct definition_sink sink = encoder_sink(encoder);
    return !outside->remote.is_forbidden &&
           walker_merge(&outside->unwinder, outside->r, &sink, &outside->stack);
}
