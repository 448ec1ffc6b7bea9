#include "arch/x86_64/windows/decoder.h"

#include "base/macros.h"

enum { LONGEST_INSTRUCTION = 15, ESCAPE = 0x0f, ANY = -1 };
enum { REX = 0x40, REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

/* Which operands a form has. "Named" is the register in the middle of the ModRM byte, and "other"
 * the register or memory that the rest of that byte gives. */
enum shape {
    BARE,
    TO_NAMED,
    TO_OTHER,
    ON_OTHER,  /* the source is the constant if there is one, and else the target */
    IN_OPCODE, /* likewise, for the register in the opcode's low bits */
    ON_RAX,
    RELATIVE,
};

enum {
    IS_BYTE = 1,
    NAMED_VECTOR = 2,
    OTHER_VECTOR = 4,
    VECTORS = NAMED_VECTOR | OTHER_VECTOR,
    CONSTANT_BYTE = 8,
    CONSTANT_WIDE = 16, /* as wide as the operand, but at most 4 bytes */
    CONSTANT_FULL = 32,
};

/* The first that matches counts. An opcode after 0x0f is written as 0x0fNN, and one that needs a
 * prefix as 0xPP0fNN. `extension` is the middle of the ModRM byte. */
static const struct form {
    uint32_t first;
    uint32_t last;
    int extension;
    enum operation operation;
    enum shape shape;
    unsigned flags;
    size_t width; /* 0 if the prefixes give it */
} forms[] = {
    {0x01, 0x01, ANY, OPERATION_CHANGE, TO_OTHER},
    {0x03, 0x03, ANY, OPERATION_CHANGE, TO_NAMED},
    {0x05, 0x05, ANY, OPERATION_ADD, ON_RAX, CONSTANT_WIDE},
    {0x09, 0x09, ANY, OPERATION_CHANGE, TO_OTHER},
    {0x21, 0x21, ANY, OPERATION_CHANGE, TO_OTHER},
    {0x25, 0x25, ANY, OPERATION_CHANGE, ON_RAX, CONSTANT_WIDE},
    {0x29, 0x29, ANY, OPERATION_CHANGE, TO_OTHER},
    {0x2b, 0x2b, ANY, OPERATION_CHANGE, TO_NAMED},
    {0x31, 0x31, ANY, OPERATION_XOR, TO_OTHER},
    {0x33, 0x33, ANY, OPERATION_XOR, TO_NAMED},
    {0x38, 0x3b, ANY, OPERATION_NONE, TO_OTHER},
    {0x3c, 0x3c, ANY, OPERATION_NONE, BARE, CONSTANT_BYTE},
    {0x3d, 0x3d, ANY, OPERATION_NONE, BARE, CONSTANT_WIDE},
    {0x50, 0x57, ANY, OPERATION_PUSH, IN_OPCODE, 0, 8},
    {0x58, 0x5f, ANY, OPERATION_POP, IN_OPCODE, 0, 8},
    {0x63, 0x63, ANY, OPERATION_CHANGE, TO_NAMED},
    {0x70, 0x7f, ANY, OPERATION_NONE, BARE, CONSTANT_BYTE},
    {0x80, 0x80, 7, OPERATION_NONE, ON_OTHER, CONSTANT_BYTE},
    {0x80, 0x80, ANY, OPERATION_CHANGE, ON_OTHER, IS_BYTE | CONSTANT_BYTE},
    {0x81, 0x81, 0, OPERATION_ADD, ON_OTHER, CONSTANT_WIDE},
    {0x81, 0x81, 5, OPERATION_SUBTRACT, ON_OTHER, CONSTANT_WIDE},
    {0x81, 0x81, 7, OPERATION_NONE, ON_OTHER, CONSTANT_WIDE},
    {0x81, 0x81, ANY, OPERATION_CHANGE, ON_OTHER, CONSTANT_WIDE},
    {0x83, 0x83, 0, OPERATION_ADD, ON_OTHER, CONSTANT_BYTE},
    {0x83, 0x83, 5, OPERATION_SUBTRACT, ON_OTHER, CONSTANT_BYTE},
    {0x83, 0x83, 7, OPERATION_NONE, ON_OTHER, CONSTANT_BYTE},
    {0x83, 0x83, ANY, OPERATION_CHANGE, ON_OTHER, CONSTANT_BYTE},
    {0x84, 0x85, ANY, OPERATION_NONE, TO_OTHER},
    {0x88, 0x88, ANY, OPERATION_CHANGE, TO_OTHER, IS_BYTE},
    {0x89, 0x89, ANY, OPERATION_MOVE, TO_OTHER},
    {0x8b, 0x8b, ANY, OPERATION_MOVE, TO_NAMED},
    {0x8d, 0x8d, ANY, OPERATION_ADDRESS, TO_NAMED},
    {0x90, 0x90, ANY, OPERATION_NONE, BARE},
    {0x98, 0x98, ANY, OPERATION_CHANGE, ON_RAX},
    {0xa8, 0xa8, ANY, OPERATION_NONE, BARE, CONSTANT_BYTE},
    {0xb8, 0xbf, ANY, OPERATION_MOVE, IN_OPCODE, CONSTANT_FULL},
    {0xc1, 0xc1, ANY, OPERATION_CHANGE, ON_OTHER, CONSTANT_BYTE},
    {0xc3, 0xc3, ANY, OPERATION_RETURN, BARE},
    {0xc6, 0xc6, 0, OPERATION_CHANGE, ON_OTHER, IS_BYTE | CONSTANT_BYTE},
    {0xc7, 0xc7, 0, OPERATION_MOVE, ON_OTHER, CONSTANT_WIDE},
    {0xe8, 0xe8, ANY, OPERATION_CALL, RELATIVE, CONSTANT_WIDE, 4},
    {0xe9, 0xe9, ANY, OPERATION_JUMP, RELATIVE, CONSTANT_WIDE, 4},
    {0xeb, 0xeb, ANY, OPERATION_JUMP, RELATIVE, CONSTANT_BYTE},
    {0xf6, 0xf6, 0, OPERATION_NONE, ON_OTHER, CONSTANT_BYTE},
    {0xff, 0xff, 0, OPERATION_CHANGE, ON_OTHER},
    {0xff, 0xff, 1, OPERATION_CHANGE, ON_OTHER},
    {0xff, 0xff, 2, OPERATION_CALL, ON_OTHER, 0, 8},
    {0xff, 0xff, 4, OPERATION_JUMP, ON_OTHER, 0, 8},
    {0x0f1f, 0x0f1f, ANY, OPERATION_NONE, ON_OTHER},
    {0x660f1f, 0x660f1f, ANY, OPERATION_NONE, ON_OTHER},
    {0xf30f1e, 0xf30f1e, 7, OPERATION_NONE, ON_OTHER}, /* endbr64 */
    {0x0f40, 0x0f4f, ANY, OPERATION_CHANGE, TO_NAMED},
    {0x0f80, 0x0f8f, ANY, OPERATION_NONE, BARE, CONSTANT_WIDE, 4},
    {0x0f90, 0x0f9f, ANY, OPERATION_CHANGE, ON_OTHER, IS_BYTE},
    {0x0fb6, 0x0fb7, ANY, OPERATION_CHANGE, TO_NAMED},

    /* Compilers pack neighbouring fields into one vector store. */
    {0x0f10, 0x0f10, ANY, OPERATION_MOVE, TO_NAMED, VECTORS, 16},       /* movups */
    {0x0f11, 0x0f11, ANY, OPERATION_MOVE, TO_OTHER, VECTORS, 16},       /* movups */
    {0x0f16, 0x0f16, ANY, OPERATION_JOIN, TO_NAMED, VECTORS, 16},       /* movhps, movlhps */
    {0x0f17, 0x0f17, ANY, OPERATION_STORE_HIGH, TO_OTHER, VECTORS, 8},  /* movhps */
    {0x0f28, 0x0f28, ANY, OPERATION_MOVE, TO_NAMED, VECTORS, 16},       /* movaps */
    {0x0f29, 0x0f29, ANY, OPERATION_MOVE, TO_OTHER, VECTORS, 16},       /* movaps */
    {0x0f57, 0x0f57, ANY, OPERATION_CHANGE, TO_NAMED, VECTORS, 16},     /* xorps */
    {0x660f62, 0x660f62, ANY, OPERATION_CHANGE, TO_NAMED, VECTORS, 16}, /* punpckldq */
    {0x660f6c, 0x660f6c, ANY, OPERATION_JOIN, TO_NAMED, VECTORS, 16},   /* punpcklqdq */
    {0x660f6e, 0x660f6e, ANY, OPERATION_MOVE, TO_NAMED, NAMED_VECTOR},  /* movd, movq */
    {0x660f6f, 0x660f6f, ANY, OPERATION_MOVE, TO_NAMED, VECTORS, 16},   /* movdqa */
    {0x660f70, 0x660f70, ANY, OPERATION_CHANGE, TO_NAMED, VECTORS | CONSTANT_BYTE, 16}, /* pshufd */
    {0x660f7e, 0x660f7e, ANY, OPERATION_MOVE, TO_OTHER, NAMED_VECTOR},  /* movd, movq */
    {0x660fd6, 0x660fd6, ANY, OPERATION_MOVE, TO_OTHER, VECTORS, 8},    /* movq */
    {0x660fef, 0x660fef, ANY, OPERATION_CHANGE, TO_NAMED, VECTORS, 16}, /* pxor */
    {0xf30f6f, 0xf30f6f, ANY, OPERATION_MOVE, TO_NAMED, VECTORS, 16},   /* movdqu */
    {0xf30f7e, 0xf30f7e, ANY, OPERATION_MOVE, TO_NAMED, VECTORS, 8},    /* movq */
};

struct decoding {
    struct cursor code;
    uint8_t rex;
    bool is_short; /* its operands are of two bytes */
    uint32_t opcode;
};

static void read_opcode(struct decoding *decoding)
{
    enum { SHORT = 0x66, SEGMENT_CS = 0x2e, REP = 0xf3, NOP = 0x90 };
    uint32_t prefix = 0;
    uint8_t byte;
    while ((byte = cursor_byte(&decoding->code)) == SHORT || byte == SEGMENT_CS || byte == REP)
        prefix = byte == SEGMENT_CS ? prefix : MAX(prefix, byte);
    if ((byte & 0xf0) == REX) {
        decoding->rex = byte;
        byte = cursor_byte(&decoding->code);
    }
    decoding->is_short = prefix == SHORT && byte != ESCAPE;
    decoding->opcode =
        byte == ESCAPE ? prefix << 16 | ESCAPE << 8 | cursor_byte(&decoding->code) : byte;
    decoding->code.failed |= byte == NOP && decoding->rex != 0; /* an exchange */
}

static const struct form *find_form(const struct decoding *decoding)
{
    struct cursor rest = decoding->code;
    int extension = cursor_byte(&rest) >> 3 & 7;
    for (const struct form *form = forms; form < forms + COUNT_OF(forms); form++)
        if (decoding->opcode >= form->first && decoding->opcode <= form->last &&
            (form->extension == ANY || form->extension == extension))
            return form;
    return NULL;
}

static struct operand register_operand(const struct decoding *decoding, unsigned bits,
                                       unsigned rex_bit, bool is_vector)
{
    return (struct operand){
        OPERAND_REGISTER,
        (uint8_t)((bits & 7) + (decoding->rex & rex_bit ? 8 : 0) + (is_vector ? FIRST_VECTOR : 0))};
}

/* An absolute operand still lacks the address of the instruction's end. */
static struct operand read_other(struct decoding *decoding, uint8_t modrm, bool is_vector)
{
    enum { IS_REGISTER = 3, HAS_SIB = 4, NO_INDEX = 4, NO_BASE = 5 };
    unsigned mode = modrm >> 6;
    if (mode == IS_REGISTER)
        return register_operand(decoding, modrm, REX_B, is_vector);
    bool has_sib = (modrm & 7) == HAS_SIB;
    uint8_t bits = has_sib ? cursor_byte(&decoding->code) : modrm;
    bool has_base = mode != 0 || (bits & 7) != NO_BASE;
    struct operand other = register_operand(decoding, bits, REX_B, false);
    other.kind = has_base ? OPERAND_BASED : OPERAND_ABSOLUTE;
    if (has_sib && (!has_base || (bits >> 3 & 7) != NO_INDEX || decoding->rex & REX_X))
        other.kind = OPERAND_INDEXED;
    if (mode != 0 || !has_base)
        other.value = cursor_signed(&decoding->code, mode == 1 ? 1 : sizeof(int32_t));
    return other;
}

static size_t width_of(const struct decoding *decoding, const struct form *form)
{
    if (form->width != 0 || form->flags & IS_BYTE)
        return MAX(form->width, 1);
    return decoding->rex & REX_W ? 8 : decoding->is_short ? 2 : 4;
}

static size_t constant_size(const struct form *form, size_t width)
{
    if (form->flags & (CONSTANT_WIDE | CONSTANT_FULL))
        return form->flags & CONSTANT_FULL ? width : MIN(width, sizeof(int32_t));
    return form->flags & CONSTANT_BYTE ? 1 : 0;
}

static void read_operands(struct decoding *decoding, const struct form *form,
                          struct instruction *instruction)
{
    struct operand named = {OPERAND_REGISTER};
    struct operand other = {OPERAND_REGISTER};
    if (form->shape == TO_NAMED || form->shape == TO_OTHER || form->shape == ON_OTHER) {
        uint8_t modrm = cursor_byte(&decoding->code);
        named = register_operand(decoding, modrm >> 3, REX_R, form->flags & NAMED_VECTOR);
        other = read_other(decoding, modrm, form->flags & OTHER_VECTOR);
    } else if (form->shape == IN_OPCODE) {
        other = register_operand(decoding, decoding->opcode, REX_B, false);
    }
    /* Without a REX prefix, the bytes numbered 4 to 7 are the second ones of registers 0 to 3. */
    if (form->flags & IS_BYTE && other.kind == OPERAND_REGISTER && decoding->rex == 0)
        other.number &= 3;
    size_t size = constant_size(form, instruction->width);
    struct operand constant = {.value = size ? cursor_signed(&decoding->code, size) : 0};
    instruction->end -= cursor_left(&decoding->code);
    other.value += other.kind == OPERAND_ABSOLUTE ? (int64_t)instruction->end : 0;
    constant.value += form->shape == RELATIVE ? (int64_t)instruction->end : 0;
    instruction->target = form->shape == TO_NAMED ? named : other;
    instruction->source = size ? constant : form->shape == TO_OTHER ? named : other;
}

bool instruction_decode(const struct memory *memory, uint64_t address, uint64_t end,
                        struct instruction *instruction)
{
    size_t size = MIN(end - MIN(address, end), LONGEST_INSTRUCTION);
    struct decoding decoding = {memory_cursor(memory, address, size)};
    read_opcode(&decoding);
    const struct form *form = find_form(&decoding);
    if (!form || (decoding.is_short && form->width != 0))
        return false;
    *instruction =
        (struct instruction){form->operation, width_of(&decoding, form), .end = address + size};
    read_operands(&decoding, form, instruction);
    return !decoding.code.failed;
}
