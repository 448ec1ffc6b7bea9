/* The registers in an x86-64 signal's context. Signal-safe. */
#include "backend/linux/machine.h"

#include "base/guest.h"

void registers_from_context(struct registers *registers, const ucontext_t *context)
{
    static const int order[REGISTER_COUNT] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                              REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                              REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    registers->known = 0;
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        registers_set(registers, i, (uintptr_t)context->uc_mcontext.gregs[order[i]]);
}
