/* Decoding the few forms of x86-64 instruction that simple functions consist of: moves, arithmetic,
 * jumps and calls. Any other is refused, so that an instruction's length is never guessed. */
#pragma once

#include "base/memory.h"

enum operation {
    OPERATION_NONE,   /* it changes at most the flags; or it is a conditional jump */
    OPERATION_CHANGE, /* the target gets a value that is not followed */
    OPERATION_MOVE,
    OPERATION_ADDRESS, /* lea */
    OPERATION_ADD,
    OPERATION_SUBTRACT,
    OPERATION_XOR,
    OPERATION_JOIN,       /* the target's high word becomes the source's low one */
    OPERATION_STORE_HIGH, /* the target becomes the source's high word */
    OPERATION_PUSH,
    OPERATION_POP,
    OPERATION_CALL,
    OPERATION_JUMP,
    OPERATION_RETURN,
};

/* Registers are numbered as instructions number them, and the vector ones from FIRST_VECTOR. */
enum { FIRST_VECTOR = 16 };

struct operand {
    enum {
        OPERAND_CONSTANT,
        OPERAND_REGISTER,
        OPERAND_ABSOLUTE, /* memory at `value` */
        OPERAND_BASED,    /* memory at the register plus `value` */
        OPERAND_INDEXED,  /* other memory */
    } kind;
    uint8_t number;
    int64_t value;
};

struct instruction {
    enum operation operation;
    size_t width; /* of what it writes, in bytes */
    struct operand target;
    struct operand source; /* of a jump or a call, where it leads */
    uint64_t end;
};

/* Fails unless an instruction of a known form starts at `address` and ends by `end`. */
bool instruction_decode(const struct memory *memory, uint64_t address, uint64_t end,
                        struct instruction *instruction);
