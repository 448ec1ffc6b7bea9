/* Reading AArch64's instructions, by their encodings in the Arm Architecture Reference Manual.
 * Signal-safe. */
#pragma once

#include "arch/arch.h"

enum { INSTRUCTION_SIZE = 4 };

/* Where the memory cannot be read it is 0, which is a trap. */
static inline uint32_t instruction_at(const struct memory *memory, uintptr_t address)
{
    return (uint32_t)memory_int(memory, address);
}

/* The field from bit `high` down to bit `low`. */
static inline uint32_t bits(uint32_t instruction, unsigned high, unsigned low)
{
    return instruction << (31 - high) >> (31 - high + low);
}

static inline int64_t signed_bits(uint32_t instruction, unsigned high, unsigned low)
{
    int64_t sign = INT64_C(1) << (high - low);
    return (bits(instruction, high, low) ^ sign) - sign;
}

/* bl */
static inline bool is_call(uint32_t instruction)
{
    return (instruction & 0xfc000000) == 0x94000000;
}

/* b */
static inline bool is_jump(uint32_t instruction)
{
    return (instruction & 0xfc000000) == 0x14000000;
}

/* A conditional jump holds its distance from this bit down to bit 5. It is 0 for any other. */
static inline unsigned distance_top_bit(uint32_t instruction)
{
    switch (instruction & 0x7e000000) {
    case 0x34000000: return 23; /* cbz, cbnz */
    case 0x36000000: return 18; /* tbz, tbnz */
    case 0x74000000: return 13; /* Armv9.6's cbgt and its kin */
    default: return (instruction & 0xff000000) == 0x54000000 ? 23 : 0; /* b.cond */
    }
}

static inline bool is_conditional_jump(uint32_t instruction)
{
    return distance_top_bit(instruction) != 0;
}

/* Of any of those three kinds. */
static inline uintptr_t branch_target(uint32_t instruction, uintptr_t address)
{
    int64_t distance = is_conditional_jump(instruction)
                           ? signed_bits(instruction, distance_top_bit(instruction), 5)
                           : signed_bits(instruction, 25, 0);
    return address + (uintptr_t)(distance * INSTRUCTION_SIZE);
}

/* blr, br and ret, each with its forms that authenticate the address. */
static inline bool is_register_call(uint32_t instruction)
{
    return (instruction & 0xfefff000) == 0xd63f0000;
}

static inline bool is_register_jump(uint32_t instruction)
{
    return (instruction & 0xfefff000) == 0xd61f0000;
}

static inline bool is_return(uint32_t instruction)
{
    return (instruction & 0xfffff000) == 0xd65f0000;
}

/* Of any of those three kinds. retaa and retab name none, and use the link register. */
static inline unsigned branch_register(uint32_t instruction)
{
    return is_return(instruction) && bits(instruction, 11, 11) ? REGISTER_LINK
                                                               : bits(instruction, 9, 5);
}

/* udf, brk and hlt */
static inline bool is_trap(uint32_t instruction)
{
    return instruction >> 16 == 0 || (instruction & 0xffe0001f) == 0xd4200000 ||
           (instruction & 0xffe0001f) == 0xd4400000;
}

/* bti, with any operand */
static inline bool is_landing_pad(uint32_t instruction)
{
    return (instruction & 0xffffff3f) == 0xd503241f;
}

/* adr and adrp */
static inline bool forms_address(uint32_t instruction)
{
    return (instruction & 0x1f000000) == 0x10000000;
}

/* adrp counts in units of 4 KB, whatever the size of a page. */
static inline uintptr_t formed_address(uint32_t instruction, uintptr_t address)
{
    uintptr_t distance =
        (uintptr_t)signed_bits(instruction, 23, 5) << 2 | bits(instruction, 30, 29);
    return bits(instruction, 31, 31) ? ((address >> 12) + distance) << 12 : address + distance;
}

/* A 64-bit add or sub of a constant, which is also how the stack pointer is copied. */
struct addition {
    unsigned result;
    unsigned source;
    int64_t amount;
};

bool decode_addition(uint32_t instruction, struct addition *addition);

/* A load or store of one or two registers, at a constant distance from another. */
struct access {
    bool is_load;
    bool is_vector; /* if not, register 31 is the zero register */
    unsigned size;  /* in bytes, of each */
    unsigned count;
    unsigned registers[2];
    unsigned base;
    int64_t offset;      /* from the base as it was before */
    int64_t base_change; /* what is then added to the base */
};

bool decode_access(uint32_t instruction, struct access *access);

/* A REGISTER_BIT for each of x0 to x30 and the stack pointer that an instruction may change, unless
 * it is a call. Signing an address, or removing its signature, does not count as a change. */
uint64_t changed_registers(uint32_t instruction);

/* Code that only passes control on: a jump, a linker's veneer, or an entry of the PLT. */
enum stub_kind { STUB_NONE, STUB_TO_ADDRESS, STUB_THROUGH_SLOT };

/* Gives the address that it jumps to, or that of the word which holds it. */
enum stub_kind decode_stub(const struct memory *memory, uintptr_t address, uintptr_t *place);
