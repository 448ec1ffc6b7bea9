/* Writing x86-64 detours: the jump at a function's entry, and the instructions that it displaces.
 */
#include <elf.h>
#include <sys/mman.h>

#include "backend/linux/machine.h"

enum { OPCODE_JUMP = 0xe9, CACHE_LINE = 64 };

bool machine_is_import(uint32_t relocation_type)
{
    return relocation_type == R_X86_64_JUMP_SLOT || relocation_type == R_X86_64_GLOB_DAT;
}

/* The instruction is rdssp, which does nothing where there is no shadow stack. */
bool machine_has_shadow_stack(void)
{
    uintptr_t pointer = 0;
    __asm__ volatile(".byte 0xf3, 0x48, 0x0f, 0x1e, 0xc8" : "+a"(pointer));
    return pointer != 0;
}

static void write_distance(unsigned char *field, uintptr_t from, uintptr_t to)
{
    int32_t distance = (int32_t)(to - from);
    memcpy(field, &distance, sizeof distance);
}

void machine_write_moved_code(unsigned char *code, const struct patch *patch, uintptr_t bias)
{
    memcpy(code, patch->code, PATCH_CODE_LIMIT);
    for (const struct patch_step *step = patch->steps; step < patch->steps + patch->step_count;
         step++)
        if (step->field != 0)
            write_distance(code + step->field - sizeof(int32_t), (uintptr_t)(code + step->end),
                           bias + patch->address + (uintptr_t)(intptr_t)step->target);
}

uintptr_t machine_write_hook(unsigned char prelude[HOOK_PRELUDE_SIZE], const struct patch *patch,
                             uintptr_t bias, uintptr_t hook)
{
    (void)patch, (void)bias;
    static const unsigned char jump[] = {0xff, 0x25, 0, 0, 0, 0}; /* jmp *0(%rip) */
    memcpy(prelude, jump, sizeof jump);
    memcpy(prelude + sizeof jump, &hook, sizeof hook);
    return (uintptr_t)prelude + HOOK_PRELUDE_SIZE;
}

int machine_code_protection(uintptr_t bias)
{
    (void)bias;
    return PROT_READ | PROT_EXEC;
}

/* A store of a word is atomic if it stays within a cache line. */
void machine_write_entry(uintptr_t address, const unsigned char bytes[PATCH_JUMP_SIZE])
{
    size_t offset = address % CACHE_LINE;
    size_t before = offset + sizeof(uint64_t) > CACHE_LINE ? sizeof(uint64_t) - PATCH_JUMP_SIZE : 0;
    uint64_t word;
    memcpy(&word, (const void *)(address - before), sizeof word);
    memcpy((unsigned char *)&word + before, bytes, PATCH_JUMP_SIZE);
    __asm__ volatile("movq %1, (%0)" : : "r"(address - before), "r"(word) : "memory");
}

void machine_write_entry_jump(uintptr_t address, uintptr_t target)
{
    unsigned char jump[PATCH_JUMP_SIZE] = {OPCODE_JUMP};
    write_distance(jump + 1, address + PATCH_JUMP_SIZE, target);
    machine_write_entry(address, jump);
}

void machine_leave_leaf(struct registers *registers)
{
    registers->value[REGISTER_PC] = *(const uintptr_t *)registers->value[REGISTER_SP];
    registers->value[REGISTER_SP] += sizeof(uintptr_t);
}
