/* Usage: tracer LIBRARY
 *
 * A program for AArch64. It steps through the library's function `run`, and writes the state at
 * each instruction as trace.h describes. It knows the true stack by watching the calls and returns,
 * and so owes nothing to unwind tables. To step, it replaces all other instructions with
 * breakpoints. */
#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "trace.h"

enum { LINK = 30, SP = 31, PC = 32, HAS_RESTORER = 0x04000000 };
#define BREAKPOINT 0xd4200000

extern void *__libc_stack_end; /* NOLINT(bugprone-reserved-identifier) */

static uint32_t *code;
static uint32_t *original;
static size_t code_count;
static struct trace_step step;

/* What the kernel has in its vDSO. An emulator may have none. */
__attribute__((visibility("hidden"))) void restorer(void);
__asm__(".text\n.globl restorer\nnop\nrestorer: mov x8, 139; svc 0");

static void put(uint32_t *place, uint32_t instruction)
{
    *place = instruction;
    __builtin___clear_cache((char *)place, (char *)(place + 1));
}

static void copy_registers(uint64_t *registers, const ucontext_t *context)
{
    memcpy(registers, context->uc_mcontext.regs, sizeof context->uc_mcontext.regs);
    registers[SP] = context->uc_mcontext.sp;
    registers[PC] = context->uc_mcontext.pc;
}

static void on_breakpoint(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    static ucontext_t own;
    uint32_t *last = (uint32_t *)step.registers[PC];
    getcontext(&own);
    copy_registers(step.handler, &own);
    copy_registers(step.registers, context);
    uint32_t *now = (uint32_t *)step.registers[PC];

    bool has_called = !last || *last >> 26 == 0x25 || *last >> 10 == 0xd63f0000 >> 10; /* bl, blr */
    if (has_called)
        step.returns[step.depth++] = last ? (uintptr_t)(last + 1) : step.registers[LINK];
    else if (step.registers[PC] == step.returns[step.depth - 1] && *last >> 21 == 0xd65f0000 >> 21)
        step.depth--;
    if (last)
        put(last, BREAKPOINT);
    put(now, original[now - code]);
    fwrite(&step, sizeof step, 1, stdout);
    fwrite((void *)step.handler[SP], step.stack_end - step.handler[SP], 1, stdout);
}

static int find_code(struct dl_phdr_info *library, size_t size, void *path)
{
    (void)size;
    for (int i = 0; i < library->dlpi_phnum && strcmp(library->dlpi_name, path) == 0; i++)
        if (library->dlpi_phdr[i].p_flags & PF_X) {
            code = (uint32_t *)(library->dlpi_addr + library->dlpi_phdr[i].p_vaddr);
            code_count = library->dlpi_phdr[i].p_memsz / sizeof *code;
        }
    return 0;
}

static void write_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[1024]; maps && fgets(line, sizeof line, maps);) {
        char *rest;
        struct trace_mapping mapping = {strtoul(line, &rest, 16)};
        mapping.end = strtoul(rest + 1, &rest, 16);
        bool is_stack = step.stack_end > mapping.start && step.stack_end <= mapping.end;
        if (rest[1] == 'r' && !is_stack && !strstr(rest, "[vvar")) {
            fwrite(&mapping, sizeof mapping, 1, stdout);
            fwrite((void *)mapping.start, mapping.end - mapping.start, 1, stdout);
        }
    }
}

int main(int count, char **arguments)
{
    void *library = count == 2 ? dlopen(arguments[1], RTLD_LAZY) : NULL;
    if (!library)
        return 1;
    long (*run)(void) = (long (*)(void))(uintptr_t)dlsym(library, "run");
    dl_iterate_phdr(find_code, arguments[1]);
    size_t size = code_count * sizeof *code;
    original = memcpy(malloc(size), code, size);
    if (mprotect(code, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return 1;
    step.stack_end = (uintptr_t)__libc_stack_end;
    step.debug_list = (uintptr_t)&_r_debug;
    sigaction(SIGTRAP,
              &(struct sigaction){.sa_sigaction = on_breakpoint,
                                  .sa_flags = SA_SIGINFO | HAS_RESTORER,
                                  .sa_restorer = restorer},
              NULL);
    for (size_t i = 0; i < code_count; i++)
        put(&code[i], BREAKPOINT);
    run();
    for (size_t i = 0; i < code_count; i++)
        put(&code[i], original[i]);
    fwrite(&(struct trace_step){0}, sizeof step, 1, stdout);
    write_mappings();
    return fflush(stdout) != 0;
}
