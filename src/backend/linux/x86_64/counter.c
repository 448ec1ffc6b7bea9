/* The x86-64 stub that counts a call.
 *
 * At a function's entry the red zone is free, and no flag is live. But every register may be, since
 * a compiler that can see a callee keeps values in those that it does not use. */
#include "backend/linux/plugins/count/counter.h"

#include "base/macros.h"

struct counters *counters;

void counter_write_prelude(unsigned char *prelude, uint32_t function)
{
    struct __attribute__((packed)) {
        uint8_t save[5];
        uint8_t load[2];
        const char *code;
        uint8_t call[2];
        uint8_t nop[3];
        uint32_t function;
    } bytes = {
        {0x48, 0x89, 0x44, 0x24, 0xf0}, /* mov %rax, -16(%rsp) */
        {0x48, 0xb8},                   /* movabs $counter_code, %rax */
        counter_code,
        {0xff, 0xd0},       /* call *%rax */
        {0x0f, 0x1f, 0x80}, /* nopl function(%rax) */
        function,
    };
    _Static_assert(sizeof bytes == COUNTER_PRELUDE_SIZE, "the prelude has no padding");
    memcpy(prelude, &bytes, sizeof bytes);
}

/* The prelude changes nothing that an unwinder reads. */
void counter_undo_prelude(struct registers *registers, size_t offset)
{
    (void)registers, (void)offset;
}

/* This is never called: it gives the assembler the constants. %rsi is the stub, %rdi the return
 * address, %r8 the thread, %rdx the counters and %rcx the bucket. A signal handler that interrupts
 * the insertion may add a second counter with the same key, and the two add up. */
__attribute__((used)) static void hold_counter_code(void)
{
    __asm__ volatile(
        ".pushsection .text.counter, \"ax\", @progbits\n"
        ".globl counter_code, counter_code_end; .hidden counter_code, counter_code_end\n"
        ".p2align 6\n"
        "counter_code:\n"
        "    endbr64\n"
        "    mov %%rcx, -16(%%rsp); mov %%rdx, -24(%%rsp); mov %%rsi, -32(%%rsp)\n"
        "    mov %%rdi, -40(%%rsp); mov %%r8, -48(%%rsp)\n"
        "    mov (%%rsp), %%rsi; mov 8(%%rsp), %%rdi; mov %%fs:0, %%r8\n"
        "    lea (%%rdi, %%rsi, 8), %%rax; add %%r8, %%rax\n"
        "    movabs $0x9e3779b97f4a7c15, %%rcx; imul %%rcx, %%rax; shr %[shift], %%rax\n"
        "    mov counters(%%rip), %%rdx; lea (%%rdx, %%rax, 4), %%rcx; mov (%%rcx), %%eax\n"
        "1:  test %%eax, %%eax; jz 4f\n"
        "    cmp %%rdi, %c[site](%%rdx, %%rax); jne 3f\n"
        "    cmp %%rsi, %c[stub](%%rdx, %%rax); jne 3f\n"
        "    cmp %%r8, %c[thread](%%rdx, %%rax); jne 3f\n"
        "    incq (%%rdx, %%rax)\n"
        "2:  mov -8(%%rsp), %%rax; mov -16(%%rsp), %%rcx; mov -24(%%rsp), %%rdx\n"
        "    mov -32(%%rsp), %%rsi; mov -40(%%rsp), %%rdi; mov -48(%%rsp), %%r8\n"
        "    ret\n"
        "3:  mov %c[next](%%rdx, %%rax), %%eax; jmp 1b\n"
        "4:  mov %[size], %%eax; lock xadd %%rax, %c[used](%%rdx)\n"
        "    cmp %[room], %%rax; jae 2b\n"
        "    add %[items], %%rax; add %%rax, %%rdx\n"
        "    mov %%rdi, %c[site](%%rdx); mov %%rsi, %c[stub](%%rdx); mov %%r8, %c[thread](%%rdx)\n"
        "    mov 3(%%rsi), %%esi; mov %%esi, %c[function](%%rdx); movq $1, (%%rdx)\n"
        "    mov %%eax, %%esi; mov (%%rcx), %%eax\n"
        "5:  mov %%eax, %c[next](%%rdx); lock cmpxchg %%esi, (%%rcx); jnz 5b\n"
        "    jmp 2b\n"
        "counter_code_end:\n"
        ".popsection\n"
        :
        :
        [shift] "i"(64 - COUNTER_BUCKET_BITS), [size] "i"(sizeof(struct counter)),
        [site] "i"(offsetof(struct counter, return_address)),
        [stub] "i"(offsetof(struct counter, stub)), [thread] "i"(offsetof(struct counter, thread)),
        [next] "i"(offsetof(struct counter, next)),
        [function] "i"(offsetof(struct counter, function)),
        [used] "i"(offsetof(struct counters, used)), [items] "i"(offsetof(struct counters, items)),
        [room] "i"(COUNTER_LIMIT * sizeof(struct counter)));
}
