#include "backend/linux/agent/detours.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backend/linux/agent/agent.h"
#include "backend/linux/machine.h"
#include "base/macros.h"

enum { STUB_ALIGNMENT = 64, COARSE_SEARCH_BITS = 9, FINE_SEARCH_BITS = 15 };
#define REACH ((uintptr_t)1 << PATCH_JUMP_RANGE_BITS)

struct detours {
    struct detours *next;
    struct detour_request request; /* its patches are the ones below */
    unsigned char *stubs;
    size_t stub_size;
    int protection;
    struct patch patches[];
};

static struct detours *_Atomic all_detours;

/* From the lowest address to the highest. */
struct range {
    uintptr_t start;
    uintptr_t end;
};

/* What jumps to the stubs, and what their instructions must reach. */
static struct range find_range(const struct detour_request *request)
{
    struct range range = {UINTPTR_MAX, 0};
    for (const struct patch *patch = request->patches; patch < request->patches + request->count;
         patch++) {
        uintptr_t entry = request->bias + patch->address;
        for (const struct patch_step *step = patch->steps; step < patch->steps + patch->step_count;
             step++) {
            uintptr_t target = entry + (uintptr_t)(intptr_t)step->target;
            range.start = MIN(range.start, MIN(entry, target));
            range.end = MAX(range.end, MAX(entry, target) + PATCH_JUMP_SIZE);
        }
    }
    return range;
}

static bool is_in_reach(struct range range, uintptr_t area, size_t size)
{
    return MAX(range.end, area + size) - MIN(range.start, area) < REACH;
}

/* The kernel takes an address as a hint, and picks another if that one is taken. */
static void *try_to_map(struct range range, uintptr_t hint, size_t size)
{
    void *area = hint == 0 || is_in_reach(range, hint, size) ? agent_map_at(hint, size) : NULL;
    if (area && is_in_reach(range, (uintptr_t)area, size))
        return area;
    agent_unmap(area, size);
    return NULL;
}

static void *search(struct range range, size_t size, uintptr_t step)
{
    void *area = NULL;
    for (uintptr_t distance = step; !area && distance < REACH; distance += step)
        area = FIRST_OF(try_to_map(range, range.start - size - distance, size),
                        try_to_map(range, range.end + distance, size));
    return area;
}

/* In a crowded process, the only room may be a few pages between two libraries. */
static void *map_near(struct range range, size_t size)
{
    uintptr_t fine_step = MAX(REACH >> FINE_SEARCH_BITS, (uintptr_t)getpagesize());
    void *area =
        FIRST_OF(try_to_map(range, 0, size), search(range, size, REACH >> COARSE_SEARCH_BITS),
                 search(range, size, fine_step));
    errno = ENOMEM;
    return area;
}

static void write_stubs(const struct detours *detours)
{
    const struct detour_request *request = &detours->request;
    unsigned char *stub = detours->stubs;
    for (size_t i = 0; i < request->count; i++, stub += detours->stub_size) {
        request->write_prelude(request->state, i, stub);
        machine_write_moved_code(stub + request->prelude_size, &request->patches[i], request->bias);
    }
    __builtin___clear_cache((char *)detours->stubs, (char *)stub);
}

static uintptr_t entry_of(const struct detours *detours, size_t index)
{
    return detours->request.bias + detours->patches[index].address;
}

/* The patches are in order of address. Their pages stay executable throughout. */
static bool protect(const struct detours *detours, int access)
{
    uintptr_t start = entry_of(detours, 0) & -(uintptr_t)getpagesize();
    uintptr_t end = entry_of(detours, detours->request.count - 1) + PATCH_JUMP_SIZE;
    return mprotect((void *)start, end - start, detours->protection | access) == 0;
}

/* A debugger's breakpoint, or another tool's hook, may be there already. */
static bool is_as_planned(const struct detour_request *request)
{
    for (const struct patch *patch = request->patches; patch < request->patches + request->count;
         patch++)
        if (patch->address == 0 || memcmp((const void *)(request->bias + patch->address),
                                          patch->original, PATCH_JUMP_SIZE) != 0)
            return false;
    return request->count > 0;
}

struct detours *detours_install(const struct detour_request *request)
{
    errno = machine_has_shadow_stack() ? ENOTSUP : EBUSY;
    if (errno == ENOTSUP || !is_as_planned(request))
        return NULL;
    size_t stub_size = round_up(request->prelude_size + PATCH_CODE_LIMIT, STUB_ALIGNMENT);
    size_t code_size = round_up(request->count * stub_size, (size_t)getpagesize());
    size_t size = code_size + sizeof(struct detours) + request->count * sizeof(struct patch);
    unsigned char *area = map_near(find_range(request), size);
    if (!area)
        return NULL;
    struct detours *detours = (struct detours *)(area + code_size);
    *detours = (struct detours){all_detours, *request, area, stub_size,
                                machine_code_protection(request->bias)};
    detours->request.patches =
        memcpy(detours->patches, request->patches, request->count * sizeof(struct patch));
    write_stubs(detours);
    if (mprotect(area, code_size, PROT_READ | PROT_EXEC) != 0 || !protect(detours, PROT_WRITE)) {
        agent_unmap(area, size);
        return NULL;
    }
    all_detours = detours;
    for (size_t i = 0; i < request->count; i++)
        machine_write_entry_jump(entry_of(detours, i), (uintptr_t)(area + i * stub_size));
    protect(detours, 0);
    return detours;
}

bool detours_are_in_place(const struct detours *detours)
{
    return memcmp((const void *)entry_of(detours, 0), detours->patches[0].original,
                  PATCH_JUMP_SIZE) != 0;
}

void detours_remove(struct detours *detours)
{
    if (!protect(detours, PROT_WRITE))
        return;
    for (size_t i = 0; i < detours->request.count; i++)
        machine_write_entry(entry_of(detours, i), detours->patches[i].original);
    protect(detours, 0);
}

static void leave_stub(const struct detours *detours, size_t index, size_t offset,
                       struct registers *registers)
{
    const struct detour_request *request = &detours->request;
    const struct patch *patch = &detours->patches[index];
    if (offset < request->prelude_size && request->undo_prelude)
        request->undo_prelude(registers, offset);
    const struct patch_step *step = patch->steps;
    while (step + 1 < patch->steps + patch->step_count &&
           offset >= request->prelude_size + step->end)
        step++;
    registers->value[REGISTER_PC] = entry_of(detours, index) + step->origin;
    registers->value[REGISTER_SP] += step->pushed;
}

bool detours_resolve(struct registers *registers)
{
    for (const struct detours *detours = all_detours; detours; detours = detours->next) {
        const struct detour_request *request = &detours->request;
        if (registers->value[REGISTER_PC] - request->helper < request->helper_end - request->helper)
            machine_leave_leaf(registers);
        size_t offset = registers->value[REGISTER_PC] - (uintptr_t)detours->stubs;
        if (offset < request->count * detours->stub_size) {
            leave_stub(detours, offset / detours->stub_size, offset % detours->stub_size,
                       registers);
            return true;
        }
    }
    return false;
}
