/* The registers in an AArch64 signal's context. Signal-safe. */
#include "backend/linux/machine.h"

#include "base/guest.h"

void registers_from_context(struct registers *registers, const ucontext_t *context)
{
    registers->known = 0;
    for (unsigned i = 0; i <= REGISTER_LINK; i++)
        registers_set(registers, i, context->uc_mcontext.regs[i]);
    registers_set(registers, REGISTER_SP, context->uc_mcontext.sp);
    registers_set(registers, REGISTER_PC, context->uc_mcontext.pc);
}
