/* What the branches in a library's code say about its functions' entries. */
#include "arch/branches.h"
#include "arch/linkage.h"

void branch_analysis_init(struct branch_analysis *analysis, struct object *object,
                          bool (*is_function_start)(const struct object *object, uint64_t address))
{
    *analysis = (struct branch_analysis){object, disassembler_create(object), is_function_start};
    struct extent entry;
    for (size_t i = 0; object_nth_function(object, i, &entry); i++)
        if (entry.start < entry.end && !object_has_stub_at(object, entry.start))
            vector_push(&analysis->functions,
                        (struct analysed_function){entry.start, entry.end,
                                                   prologue_patch_address(object, entry.start) +
                                                       PATCH_JUMP_SIZE,
                                                   !is_function_start(object, entry.start)});
}

struct analysed_function *branch_analysis_find_around(const struct branch_analysis *analysis,
                                                      uint64_t address)
{
    size_t low = 0;
    for (size_t high = analysis->functions.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (analysis->functions.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    struct analysed_function *function = low > 0 ? &analysis->functions.items[low - 1] : NULL;
    return function && address < MAX(function->end, function->patch_end) ? function : NULL;
}

struct analysed_function *branch_analysis_find(const struct branch_analysis *analysis,
                                               uint64_t address)
{
    struct analysed_function *function = branch_analysis_find_around(analysis, address);
    return function && function->start == address ? function : NULL;
}

void branch_analysis_note_pointer(struct branch_analysis *analysis, uint64_t address)
{
    struct analysed_function *function = branch_analysis_find_around(analysis, address);
    if (!function)
        return;
    function->is_entry |= address == function->start;
    function->is_jumped_into |= address > function->start && address < function->patch_end;
}

/* A function that jumps to its own start has a loop there. */
static bool note_direct_jump(struct branch_analysis *analysis, struct analysed_function *from,
                             uint64_t target, bool is_certain)
{
    struct analysed_function *function = branch_analysis_find_around(analysis, target);
    if (!function)
        return false;
    if (function == from || target > function->start) {
        function->is_jumped_into |= target < function->patch_end;
        from->seems_part |= function != from && function->start > from->start;
        return true;
    }
    function->seems_part |= !is_certain;
    function->jumper =
        function->jumper == 0 || function->jumper == from->start ? from->start : JUMPER_MANY;
    return true;
}

/* To go through the linker's tables to its own start is a call. */
static void note_linked_jump(struct branch_analysis *analysis, struct analysed_function *from,
                             struct call_target target)
{
    if (target.address != from->start)
        note_direct_jump(analysis, from, target.address, true);
}

void branch_analysis_note_jump(struct branch_analysis *analysis, struct analysed_function *from,
                               uint64_t target, bool is_certain)
{
    if (!note_direct_jump(analysis, from, target, is_certain))
        note_linked_jump(analysis, from, linkage_of_target(analysis->object, target));
}

void branch_analysis_note_slot(struct branch_analysis *analysis, struct analysed_function *from,
                               uint64_t slot)
{
    note_linked_jump(analysis, from, linkage_of_slot(analysis->object, slot));
}

bool branch_analysis_note_case(struct branch_analysis *analysis, struct analysed_function *from,
                               uint64_t target)
{
    struct analysed_function *function = branch_analysis_find_around(analysis, target);
    if (!function || (function != from && target != function->start && !function->is_part))
        return false;
    from->is_jumped_into |= function == from && target < from->patch_end;
    function->seems_part |= function != from;
    return true;
}

void branch_analysis_run(struct branch_analysis *analysis)
{
    const relocation_vector *all = object_relocations(analysis->object);
    vector_each (relocation, all)
        branch_analysis_note_pointer(analysis, relocation->value);
    vector_each (function, &analysis->functions)
        branches_read(analysis, function);
}

enum obstacle branch_analysis_plan(struct branch_analysis *analysis,
                                   const struct analysed_function *function, struct patch *patch)
{
    uint64_t address = function->patch_end - PATCH_JUMP_SIZE;
    *patch = (struct patch){address, (uint8_t)(address - function->start)};
    enum obstacle obstacle = OBSTACLE_SHORT;
    if (!function->is_entry && (function->seems_part || function->jumper == 0))
        obstacle = OBSTACLE_DOUBTFUL;
    else if (function->is_jumped_into)
        obstacle = OBSTACLE_JUMPED_TO;
    else if (memory_copy(&analysis->object->memory, address, patch->original, PATCH_JUMP_SIZE))
        obstacle = prologue_move(analysis->disassembler, function->end, patch);
    if (obstacle != OBSTACLE_NONE)
        patch->address = 0;
    return obstacle;
}

void branch_analysis_deinit(struct branch_analysis *analysis)
{
    disassembler_destroy(analysis->disassembler);
    vector_deinit(&analysis->functions);
}
