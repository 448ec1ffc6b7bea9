/* Functions that start in every way that matters to a patch. */

/* Those in `entries` can be called with any registers, and each comes with no landing pad, with a
 * plain one, and with one that signs the return address by either key. `finish` returns. */
__asm__(
    ".macro function name\n"
    "    .text; .p2align 2; .type \\name, %function; \\name: .cfi_startproc\n"
    ".endm\n"
    ".macro end name\n"
    "    .cfi_endproc; .size \\name, . - \\name\n"
    ".endm\n"
    ".macro finish\n"
    "    .inst check; ret\n"
    ".endm\n"
    ".macro variant name, pad, undo, lines:vararg\n"
    "    .pushsection .data.entries, \"aw\"; .quad \\name; .popsection\n"
    "    function \\name; .set check, \\undo\n"
    "    .if \\pad; .inst \\pad; .endif\n"
    "    .irp line, \\lines; \\line; .endr\n"
    "    finish; end \\name\n"
    ".endm\n"
    ".macro entry name, lines:vararg\n"
    "    variant \\name\\()_plain, 0, 0xd503201f, \\lines\n"
    "    variant \\name\\()_bti, 0xd503245f, 0xd503201f, \\lines\n"
    "    variant \\name\\()_key_a, 0xd503233f, 0xd50323bf, \\lines\n"
    "    variant \\name\\()_key_b, 0xd503237f, 0xd50323ff, \\lines\n"
    ".endm\n"

    ".pushsection .data.entries, \"aw\"; .p2align 3; .globl entries; entries: .popsection\n"
    ".text; .p2align 4; before: .quad 0x8123456789abcdef, 0xfedcba9876543210\n"
    "entry nothing, nop\n"
    "entry frame, \"stp x29, x30, [sp, -16]!\", \"ldp x29, x30, [sp], 16\"\n"
    "entry flags, \"adcs x1, x16, x17\"\n"
    "entry adr_back, \"adr x1, before + 1\"\n"
    "entry adr_on, \"adr x17, after\"\n"
    "entry adrp, \"adrp x16, sink\"\n"
    "entry load_w, \"ldr w1, before\"\n"
    "entry load_x, \"ldr x16, after\"\n"
    "entry load_x17, \"ldr x17, before\"\n"
    "entry load_zero, \"ldr xzr, before\"\n"
    "entry load_signed, \"ldrsw x2, before\"\n"
    "entry load_s, \"ldr s0, before\"\n"
    "entry load_d, \"ldr d1, after\"\n"
    "entry load_q, \"ldr q0, before\"\n"
    "entry prefetch, \"prfm pldl1keep, after\"\n"
    "entry jump, \"b 1f\", \"mov x1, 7\", \"1:\"\n"
    "entry if_equal, \"b.eq 1f\", \"mov x1, 7\", \"1:\"\n"
    "entry if_zero, \"cbz x0, 1f\", \"mov x1, 7\", \"1:\"\n"
    "entry if_not_zero, \"cbnz w0, 1f\", \"mov x1, 7\", \"1:\"\n"
    "entry if_clear, \"tbz x0, 63, 1f\", \"mov x1, 7\", \"1:\"\n"
    "entry if_set, \"tbnz w0, 5, 1f\", \"mov x1, 7\", \"1:\"\n"
    /* The caller has left its return address in x27 too. */
    "variant call, 0, 0xd503201f, \"bl 1f\", \"mov x1, 7\", \"1: mov x2, x30\", \"mov x30, x27\"\n"
    "variant register_jump, 0, 0xd503201f, \"ret x27\"\n"
    ".p2align 4; after: .quad 0x1122334455667788, 0x99aabbccddeeff00\n"
    ".pushsection .data.entries, \"aw\"; .quad 0; .popsection\n"

    /* These are never run. The first few cannot be patched. */
    ".macro other name, lines:vararg\n"
    "    function \\name; .irp line, \\lines; \\line; .endr; end \\name\n"
    ".endm\n"
    "other only_a_pad, \"hint 34\"\n"
    "other system_call, \"svc 0\", ret\n"
    "other exclusive, \"ldaxr x1, [x0]\", \"stxr w2, x1, [x0]\", ret\n"
    "other calls_a_register, \"blr x0\"\n"
    "other loops, \"subs w0, w0, 1\", \"b.gt loops\", ret\n"
    "other loops_by_cbgt, \"sub w0, w0, 1\", \".inst 0x75003fe0\", ret\n"
    "other loops_past_a_pad, \"hint 34\", \"1: sub w0, w0, 1\", \"cbnz w0, 1b\", ret\n"
    "other entered_past_a_pad, \"hint 34\", nop, ret\n"
    "other enters, nop, \"b entered_past_a_pad + 4\"\n"
    /* A switch as GCC writes it, and as Clang does, with a case at the entry or without. */
    ".macro gcc_switch name, last\n"
    "    other \\name, \"ldr w0, [x0]\", \"cmp w0, \\last\", \"b.hi 2f\", "
    "\"adrp x1, 3f\", \"add x1, x1, :lo12:3f\", "
    "\"ldrb w1, [x1, w0, uxtw]\", \"adr x2, 1f\", \"add x1, x2, w1, sxtb 2\", \"br x1\", "
    "\"1: nop\", \"2: ret\"\n"
    "    .section .rodata; 3: .byte (2b - 1b) / 4, (\\name - 1b) / 4, 127\n"
    ".endm\n"
    "gcc_switch switches_to_its_entry, 1\n"
    "gcc_switch switches_elsewhere, 0\n"
    "other switches_from_its_entry, \"ldr w0, [x0]\", \"adrp x1, 3f\", \"add x1, x1, :lo12:3f\", "
    "\"adr x2, switches_from_its_entry\", \"ldrh w3, [x1, x0, lsl 1]\", "
    "\"add x2, x2, x3, lsl 2\", \"br x2\", ret\n"
    ".section .rodata; .p2align 1; 3: .hword 7, 0, 999\n"
    /* The register that held its address is then used for counting. */
    "other is_pointed_at, \"hint 34\", nop, ret\n"
    "other points, \"adr x0, is_pointed_at\", \"ldr x0, [x1, 1]\", \"add x0, x0, 4\", ret\n"
    /* A part that only a condition leads to. */
    "other has_a_part, \"cbz x0, cold_part\", ret\n"
    "other cold_part, nop, ret\n"
    ".text");

#define APART __attribute__((noinline, noclone))

__attribute__((used)) static volatile long sink;

APART static long leaf(long i)
{
    return i * 3 + 1;
}

/* The compiler sees which registers the leaf leaves alone, and keeps values in them. */
APART static long keeps_registers(const volatile long *in)
{
    long a = in[0], b = in[1], c = in[2], d = in[3], e = in[4], f = in[5], g = in[6], h = in[7];
    long i = in[8], j = in[9], k = in[10], l = in[11], m = in[12], n = in[13], o = in[14];
    long p = leaf(in[15]);
    return ((((((((a * p + b) * p + c) * p + d) * p + e) * p + f) * p + g) * p + h) * p + i) * p +
           (((((j * p + k) * p + l) * p + m) * p + n) * p + o);
}

APART static long recurses(long depth)
{
    sink = depth > 0 ? recurses(depth - 1) : 0;
    return sink + depth;
}

APART static long jumped_to(long i)
{
    return sink ^ i;
}

APART static long ends_in_a_jump(long i)
{
    return jumped_to(i + 1);
}

APART long exported(long i)
{
    return i + 5;
}

APART static long jumps_through_the_linker(long i)
{
    return exported(i + 2);
}

APART static long pointed_at(long i)
{
    return i - 9;
}

APART long hooked(long i)
{
    return recurses(i) + 1;
}

long exercise(void)
{
    long (*volatile pointer)(long) = pointed_at;
    volatile long numbers[16];
    for (int i = 0; i < 16; i++)
        numbers[i] = i % 5;
    long sum = keeps_registers(numbers) + recurses(40);
    for (long i = 0; i < 7; i++)
        sum += ends_in_a_jump(i) + jumps_through_the_linker(i) + pointer(i);
    return sum;
}
