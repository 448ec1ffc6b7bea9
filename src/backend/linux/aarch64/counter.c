/* The AArch64 stub that counts a call.
 *
 * Every register may be live at a function's entry, even x16 and x17, since a compiler that can see
 * a callee keeps values in those that it does not use. So may the flags, in the functions that
 * Clang makes of repeated code; no instruction here sets them. There is no red zone, so the prelude
 * makes a frame, with x17 and the link register at its bottom. */
#include "backend/linux/plugins/count/counter.h"

#include "base/macros.h"

enum { FRAME_SIZE = 80, WORD = 8 };

struct prelude {
    uint32_t enter;
    uint32_t load;
    uint32_t call;
    uint32_t leave;
    uint32_t skip;
    uint32_t function;
    const char *code;
};
_Static_assert(sizeof(struct prelude) == COUNTER_PRELUDE_SIZE, "the prelude has no padding");

struct counters *counters;

/* A function may have signed its return address already, and the signature varies with the depth of
 * the stack. These are the other bits. */
__attribute__((used)) static uintptr_t address_mask;

void counter_write_prelude(unsigned char *prelude, uint32_t function)
{
    if (address_mask == 0)
        address_mask = code_address(((uintptr_t)1 << 55) - 1); /* bit 55 marks the kernel's */
    struct prelude words = {
        0xa9bb7bf1, /* stp x17, x30, [sp, -80]! */
        0x580000b1, /* ldr x17, code */
        0xd63f0220, /* blr x17 */
        0xa8c57bf1, /* ldp x17, x30, [sp], 80 */
        0x14000004, /* b past the prelude */
        function,   counter_code,
    };
    memcpy(prelude, &words, sizeof words);
}

void counter_undo_prelude(struct registers *registers, size_t offset)
{
    if (offset == offsetof(struct prelude, enter) || offset > offsetof(struct prelude, leave))
        return;
    registers->value[REGISTER_LINK] = *(const uintptr_t *)(registers->value[REGISTER_SP] + WORD);
    registers->value[REGISTER_SP] += FRAME_SIZE;
}

/* This is never called: it gives the assembler the constants. x30 is the stub, x0 the return
 * address, x1 the thread, x2 the counters, x3 the bucket and x4 a counter.
 *
 * Only its own thread adds to a counter, but a signal handler may do so in the middle of that, and
 * then the exclusive store fails. A handler that interrupts the insertion may add a second counter
 * with the same key, and the two add up. Nothing else is stored between an exclusive load and its
 * store, since that could make the store fail every time. */
__attribute__((used)) static void hold_counter_code(void)
{
    __asm__ volatile(
        ".pushsection .text.counter, \"ax\", @progbits\n"
        ".globl counter_code, counter_code_end; .hidden counter_code, counter_code_end\n"
        ".p2align 6\n"
        "counter_code:\n"
        "    hint 34\n" /* bti c */
        "    stp x0, x1, [sp, 16]; stp x2, x3, [sp, 32]; stp x4, x5, [sp, 48]; str x6, [sp, 64]\n"
        "    adrp x1, address_mask; ldr x1, [x1, :lo12:address_mask]\n"
        "    ldr x0, [sp, 8]; and x0, x0, x1; mrs x1, tpidr_el0\n"
        "    add x3, x0, x30, lsl 3; add x3, x3, x1\n"
        "    ldr x4, 7f; mul x3, x3, x4; lsr x3, x3, %c[shift]\n"
        "    adrp x2, counters; ldr x2, [x2, :lo12:counters]; add x3, x2, x3, lsl 2\n"
        "    ldar w4, [x3]\n"
        "1:  cbz w4, 4f; add x4, x2, x4\n"
        "    ldr x5, [x4, %c[site]]; eor x5, x5, x0\n"
        "    ldr x6, [x4, %c[stub]]; eor x6, x6, x30; orr x5, x5, x6\n"
        "    ldr x6, [x4, %c[thread]]; eor x6, x6, x1; orr x5, x5, x6\n"
        "    cbz x5, 2f; ldr w4, [x4, %c[next]]; b 1b\n"
        "2:  ldxr x5, [x4]; add x5, x5, 1; stxr w6, x5, [x4]; cbnz w6, 2b\n"
        "3:  ldp x0, x1, [sp, 16]; ldp x2, x3, [sp, 32]; ldp x4, x5, [sp, 48]; ldr x6, [sp, 64]\n"
        "    ret\n"
        "4:  ldr x17, 8f; add x17, x2, x17\n"
        "5:  ldxr x4, [x17]; add x5, x4, %c[size]; stxr w6, x5, [x17]; cbnz w6, 5b\n"
        "    mov x5, %c[room]; udiv x5, x4, x5; cbnz x5, 3b\n"
        "    add x17, x4, %c[items]; add x4, x2, x17\n"
        "    str x0, [x4, %c[site]]; str x30, [x4, %c[stub]]; str x1, [x4, %c[thread]]\n"
        "    ldr w5, [x30, %c[number]]; str w5, [x4, %c[function]]\n"
        "    mov x5, 1; stlr x5, [x4]\n"
        "6:  ldr w0, [x3]; str w0, [x4, %c[next]]\n"
        "    ldxr w5, [x3]; eor w5, w5, w0; cbnz w5, 6b; stlxr w6, w17, [x3]; cbnz w6, 6b\n"
        "    b 3b\n"
        "counter_code_end:\n"
        ".p2align 3\n"
        "7:  .quad 0x9e3779b97f4a7c15\n"
        "8:  .quad %c[used]\n"
        ".popsection\n"
        :
        :
        [shift] "i"(64 - COUNTER_BUCKET_BITS), [size] "i"(sizeof(struct counter)),
        [site] "i"(offsetof(struct counter, return_address)),
        [stub] "i"(offsetof(struct counter, stub)), [thread] "i"(offsetof(struct counter, thread)),
        [next] "i"(offsetof(struct counter, next)),
        [function] "i"(offsetof(struct counter, function)),
        [number] "i"(offsetof(struct prelude, function) - offsetof(struct prelude, leave)),
        [used] "i"(offsetof(struct counters, used)), [items] "i"(offsetof(struct counters, items)),
        [room] "i"(COUNTER_LIMIT * sizeof(struct counter)));
}
