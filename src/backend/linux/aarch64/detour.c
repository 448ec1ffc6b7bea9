/* Writing AArch64 detours: the jump at a function's entry, and the instruction that it displaces.
 */
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "arch/aarch64/disassembler.h"
#include "backend/linux/machine.h"
#include "base/macros.h"

/* From Arm's ELF ABI and from Linux. Headers before glibc 2.32 lack them. */
enum {
    SEGMENT_PROPERTIES = 0x6474e553,
    FEATURE_BTI = 1,
    HARDWARE_BTI = 1 << 17,
    PROTECTION_BTI = 0x10,
};
#define PROPERTY_FEATURES 0xc0000000U

bool machine_is_import(uint32_t relocation_type)
{
    return relocation_type == R_AARCH64_JUMP_SLOT || relocation_type == R_AARCH64_GLOB_DAT;
}

/* The instruction is chkfeat, which clears the bit of the guarded control stack if that is on. An
 * older processor does nothing. */
bool machine_has_shadow_stack(void)
{
    register uint64_t features __asm__("x16") = 1;
    __asm__ volatile("hint 40" : "+r"(features));
    return features == 0;
}

static uint32_t jump(uintptr_t from, uintptr_t to)
{
    return 0x14000000 | ((uint32_t)((to - from) / INSTRUCTION_SIZE) & 0x03ffffff);
}

void machine_write_moved_code(unsigned char *code, const struct patch *patch, uintptr_t bias)
{
    memcpy(code, patch->code, PATCH_CODE_LIMIT);
    *(uintptr_t *)(code + PATCH_POINTER_OFFSET) += bias;
    for (const struct patch_step *step = patch->steps; step < patch->steps + patch->step_count;
         step++) {
        uint32_t *instruction = (uint32_t *)(code + step->end) - 1;
        if (step->field != 0)
            *instruction = jump((uintptr_t)instruction,
                                bias + patch->address + (uintptr_t)(intptr_t)step->target);
    }
}

/* A landing pad that signs the return address has run by now. The hook is an ordinary function, so
 * the signature is taken off for it, and the pad runs again when it calls on. A function that is
 * called from other libraries has nothing in x16, which the linker's stubs use. */
uintptr_t machine_write_hook(unsigned char prelude[HOOK_PRELUDE_SIZE], const struct patch *patch,
                             uintptr_t bias, uintptr_t hook)
{
    const uint32_t nop = 0xd503201f;
    uint32_t pad = patch->lead ? *(const uint32_t *)(bias + patch->address - patch->lead) : nop;
    uint32_t words[] = {
        is_signing(pad) ? pad | 0x80 : nop, /* autiasp for paciasp, autibsp for pacibsp */
        0x58000050,                         /* ldr x16, hook */
        0xd61f0200,                         /* br x16 */
        (uint32_t)hook,
        (uint32_t)(hook >> 32),
        pad,
    };
    _Static_assert(sizeof words == HOOK_PRELUDE_SIZE, "the moved code comes next");
    memcpy(prelude, words, sizeof words);
    return (uintptr_t)prelude + sizeof words - sizeof pad;
}

/* The segment is one note, whose contents are a list of types, sizes and values. */
static bool asks_for_guard(struct cursor note)
{
    cursor_take(&note, sizeof(Elf64_Nhdr) + sizeof ELF_NOTE_GNU);
    while (cursor_left(&note) > 0 && !note.failed) {
        uint64_t type = cursor_unsigned(&note, sizeof(uint32_t));
        uint64_t size = cursor_unsigned(&note, sizeof(uint32_t));
        if (type == PROPERTY_FEATURES)
            return cursor_unsigned(&note, sizeof(uint32_t)) & FEATURE_BTI;
        cursor_take(&note, round_up(size, sizeof(uint64_t)));
    }
    return false;
}

static int is_guarded(struct dl_phdr_info *library, size_t size, void *bias)
{
    (void)size;
    for (int i = 0; library->dlpi_addr == *(uintptr_t *)bias && i < library->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &library->dlpi_phdr[i];
        if (segment->p_type == SEGMENT_PROPERTIES)
            return asks_for_guard(cursor_over((const void *)(library->dlpi_addr + segment->p_vaddr),
                                              segment->p_memsz));
    }
    return false;
}

/* On a guarded page, an indirect branch must come to a landing pad. An mprotect without the flag
 * would turn that check off. */
int machine_code_protection(uintptr_t bias)
{
    bool has_guard = (getauxval(AT_HWCAP2) & HARDWARE_BTI) && dl_iterate_phdr(is_guarded, &bias);
    return PROT_READ | PROT_EXEC | (has_guard ? PROTECTION_BTI : 0);
}

/* Every processor's cache of instructions is told. A thread that is blocked also drops what it has
 * fetched, as it comes back from the kernel. */
void machine_write_entry(uintptr_t address, const unsigned char bytes[PATCH_JUMP_SIZE])
{
    uint32_t instruction;
    memcpy(&instruction, bytes, sizeof instruction);
    __atomic_store_n((uint32_t *)address, instruction, __ATOMIC_RELEASE);
    __builtin___clear_cache((char *)address, (char *)address + sizeof instruction);
}

void machine_write_entry_jump(uintptr_t address, uintptr_t target)
{
    uint32_t instruction = jump(address, target);
    machine_write_entry(address, (const unsigned char *)&instruction);
}

void machine_leave_leaf(struct registers *registers)
{
    registers->value[REGISTER_PC] = registers->value[REGISTER_LINK];
}
