#include "backend/linux/agent/detours.h"

#include <errno.h>
#include <sys/mman.h>

#include "backend/linux/agent/agent.h"
#include "backend/linux/machine.h"
#include "base/macros.h"

enum {
    PAGE_SIZE = 4096,
    STUB_ALIGNMENT = 64,
    /* Half of what a jump reaches; the rest is for the library's own size. */
    REACH = 1 << 30,
    SEARCH_STEP = 4 << 20,
};

struct detours {
    struct detours *next;
    uintptr_t bias;
    unsigned char *stubs;
    size_t prelude_size;
    size_t stub_size;
    size_t count;
    uintptr_t helper;
    uintptr_t helper_end;
    struct patch patches[];
};

static struct detours *_Atomic all_detours;

/* The kernel takes an address as a hint, and picks another if that one is taken. */
static void *map_near(uintptr_t address, size_t size)
{
    for (uintptr_t distance = 0; distance < REACH; distance += SEARCH_STEP)
        for (int sign = -1; sign <= 1; sign += 2) {
            uintptr_t hint = distance ? address + (uintptr_t)sign * distance : 0;
            void *area = agent_map_at(hint, size);
            if (area && (uintptr_t)area + REACH - address < 2 * (uintptr_t)REACH)
                return area;
            agent_unmap(area, size);
        }
    errno = ENOMEM;
    return NULL;
}

static void write_stub(const struct detours *detours, const struct detour_request *request,
                       size_t index)
{
    const struct patch *patch = &detours->patches[index];
    unsigned char *code = detours->stubs + index * detours->stub_size + detours->prelude_size;
    request->write_prelude(request->state, index, code - detours->prelude_size);
    machine_write_moved_code(code, patch, detours->bias);
}

/* The patches are in order of address. Their pages stay executable throughout. */
static bool protect(const struct detours *detours, int access)
{
    uintptr_t start = (detours->bias + detours->patches[0].address) & -(uintptr_t)PAGE_SIZE;
    uintptr_t end = detours->bias + detours->patches[detours->count - 1].address + PATCH_JUMP_SIZE;
    return mprotect((void *)start, end - start, PROT_READ | PROT_EXEC | access) == 0;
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
    size_t code_size = round_up(request->count * stub_size, PAGE_SIZE);
    size_t size = code_size + sizeof(struct detours) + request->count * sizeof(struct patch);
    unsigned char *area = map_near(request->bias + request->patches[0].address, size);
    if (!area)
        return NULL;
    struct detours *detours = (struct detours *)(area + code_size);
    *detours = (struct detours){all_detours,           request->bias,      area,
                                request->prelude_size, stub_size,          request->count,
                                request->helper,       request->helper_end};
    memcpy(detours->patches, request->patches, request->count * sizeof(struct patch));
    for (size_t i = 0; i < request->count; i++)
        write_stub(detours, request, i);
    if (mprotect(area, code_size, PROT_READ | PROT_EXEC) != 0 || !protect(detours, PROT_WRITE)) {
        agent_unmap(area, size);
        return NULL;
    }
    all_detours = detours;
    for (size_t i = 0; i < request->count; i++)
        machine_write_entry_jump(request->bias + request->patches[i].address,
                                 (uintptr_t)(area + i * stub_size));
    protect(detours, 0);
    return detours;
}

bool detours_are_in_place(const struct detours *detours)
{
    const struct patch *first = &detours->patches[0];
    return memcmp((const void *)(detours->bias + first->address), first->original,
                  PATCH_JUMP_SIZE) != 0;
}

void detours_remove(struct detours *detours)
{
    if (!protect(detours, PROT_WRITE))
        return;
    for (size_t i = 0; i < detours->count; i++)
        machine_write_entry(detours->bias + detours->patches[i].address,
                            detours->patches[i].original);
    protect(detours, 0);
}

bool detours_resolve(struct registers *registers)
{
    for (const struct detours *detours = all_detours; detours; detours = detours->next) {
        if (registers->value[REGISTER_PC] - detours->helper < detours->helper_end - detours->helper)
            machine_leave_leaf(registers);
        size_t offset = registers->value[REGISTER_PC] - (uintptr_t)detours->stubs;
        if (offset >= detours->count * detours->stub_size)
            continue;
        const struct patch *patch = &detours->patches[offset / detours->stub_size];
        const struct patch_step *step = patch->steps;
        while (step + 1 < patch->steps + patch->step_count &&
               offset % detours->stub_size >= detours->prelude_size + step->end)
            step++;
        registers->value[REGISTER_PC] = detours->bias + patch->address + step->origin;
        registers->value[REGISTER_SP] += step->pushed;
        return true;
    }
    return false;
}
