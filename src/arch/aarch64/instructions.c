/* Signal-safe. */
#include "arch/aarch64/instructions.h"

#include "base/macros.h"

#include "base/guest.h"

enum { ZERO_REGISTER = 31, FIRST_STUB_REGISTER = 16, LONGEST_STUB = 6 };

bool decode_addition(uint32_t instruction, struct addition *addition)
{
    int64_t amount = (int64_t)bits(instruction, 21, 10) << 12 * bits(instruction, 22, 22);
    *addition = (struct addition){bits(instruction, 4, 0), bits(instruction, 9, 5),
                                  bits(instruction, 30, 30) ? -amount : amount};
    return (instruction & 0xbf800000) == 0x91000000;
}

/* The same two bits say in both forms whether the base moves, and if it does so first. */
static void set_indexing(struct access *access, unsigned mode, int64_t distance)
{
    enum { AFTER = 1, BEFORE = 3 };
    access->offset = mode == AFTER ? 0 : distance;
    access->base_change = mode == AFTER || mode == BEFORE ? distance : 0;
}

static bool decode_pair(uint32_t instruction, struct access *access)
{
    unsigned width = bits(instruction, 31, 30);
    access->count = 2;
    access->is_load = bits(instruction, 22, 22);
    access->size = 4U << (access->is_vector ? width : width / 2);
    set_indexing(access, bits(instruction, 24, 23),
                 signed_bits(instruction, 21, 15) * access->size);
    bool stores_tag = width == 1 && !access->is_vector && !access->is_load;
    return width != 3 && !stores_tag;
}

static bool decode_single(uint32_t instruction, struct access *access)
{
    unsigned operation = bits(instruction, 23, 22);
    access->count = 1;
    access->is_load = access->is_vector ? operation & 1 : operation != 0;
    access->size = access->is_vector && operation >= 2 ? 16 : 1U << bits(instruction, 31, 30);
    if (bits(instruction, 24, 24))
        access->offset = (int64_t)bits(instruction, 21, 10) * access->size;
    else
        set_indexing(access, bits(instruction, 11, 10), signed_bits(instruction, 20, 12));
    bool prefetches = access->size == 8 && operation == 2;
    return !prefetches;
}

bool decode_access(uint32_t instruction, struct access *access)
{
    *access = (struct access){.is_vector = bits(instruction, 26, 26),
                              .registers = {bits(instruction, 4, 0), bits(instruction, 14, 10)},
                              .base = bits(instruction, 9, 5)};
    if ((instruction & 0x3a000000) == 0x28000000)
        return decode_pair(instruction, access);
    bool is_single =
        (instruction & 0x3b000000) == 0x39000000 || (instruction & 0x3b200000) == 0x38000000;
    return is_single && decode_single(instruction, access);
}

/* The fields in which an instruction names the registers that it changes. */
enum {
    RESULT = 1,       /* bits 4 to 0, where 31 is the zero register */
    RESULT_OR_SP = 2, /* the same, where 31 is the stack pointer */
    BASE = 4,         /* bits 9 to 5, likewise */
    SECOND = 8,       /* bits 14 to 10 */
    STATUS = 16,      /* bits 20 to 16 */
    AFTER_STATUS = 32,
    X0 = 64,
};

/* For all that decode_access does not know. The first that matches counts. */
static const struct encoding {
    uint32_t mask;
    uint32_t pattern;
    unsigned fields;
} encodings[] = {
    /* Vectors and floating point, of which few give a general register. */
    {0xbfe0ec00, 0x0e002c00, RESULT}, /* smov, umov */
    {0x5f060000, 0x1e020000, 0},      /* scvtf, ucvtf */
    {0x5f27fc00, 0x1e270000, 0},      /* fmov from a general register */
    {0x5f20fc00, 0x1e200000, RESULT}, /* fmov and conversions to one */
    {0x5f200000, 0x1e000000, RESULT}, /* the same, in fixed point */
    {0x0e000000, 0x0e000000, 0},
    /* Arithmetic with a constant. */
    {0x3f000000, 0x11000000, RESULT_OR_SP}, /* add, sub */
    {0x7f800000, 0x72000000, RESULT},       /* ands */
    {0x1f800000, 0x12000000, RESULT_OR_SP}, /* and, orr, eor */
    {0x1c000000, 0x10000000, RESULT},
    /* Arithmetic with registers. */
    {0x3f200000, 0x0b200000, RESULT_OR_SP}, /* add and sub with an extended register */
    {0x1fe00000, 0x1a400000, 0},            /* ccmp, ccmn */
    {0x0e000000, 0x0a000000, RESULT},
    /* Branches and the system. */
    {0xffe00000, 0xd5200000, RESULT}, /* mrs */
    {0xffe0001f, 0xd4000001, X0},     /* svc */
    {0x1c000000, 0x14000000, 0},
    /* Loads and stores. */
    {0xbe800000, 0x0c800000, BASE}, /* of vectors' elements, with the base moved afterwards */
    {0x3b200c00, 0x19000400, RESULT | BASE | STATUS}, /* copying and setting memory */
    {0x0e000000, 0x0c000000, 0},                      /* of vectors */
    {0xffc00000, 0xf9800000, 0},                      /* prfm */
    {0xffe00c00, 0xf8800000, 0},                      /* prfum */
    {0xffe00c00, 0xf8a00800, 0},                      /* prfm with an index */
    {0x3fe00c00, 0x38200800, 0},                      /* str with an index */
    {0xff200c00, 0xf8200c00, RESULT | BASE},          /* ldraa and ldrab, with the base moved */
    {0x3e000000, 0x38000000, RESULT},                 /* ldr with an index, and atomic arithmetic */
    {0x3f000000, 0x18000000, RESULT},                 /* ldr of a literal */
    {0xbfa00000, 0x08200000, STATUS | AFTER_STATUS},  /* casp */
    {0x3f000000, 0x08000000, RESULT | SECOND | STATUS}, /* exclusive and ordered ones, and cas */
    {0x0e000000, 0x08000000, RESULT | BASE},
    /* Scalable vectors. */
    {0xffa0f000, 0x04205000, RESULT_OR_SP}, /* addvl, addpl */
    {0xffa0f000, 0x04a05000, RESULT},       /* rdvl */
    {0xff20e000, 0x0420e000, RESULT},       /* counts of elements */
    {0xff38c000, 0x25208000, RESULT},       /* cntp */
    {0xff38f800, 0x25288800, RESULT},       /* incp, decp */
    {0xff2ee000, 0x0520a000, RESULT},       /* lasta, lastb, clasta, clastb */
};

static uint64_t unless_zero_register(unsigned number)
{
    return number >= ZERO_REGISTER ? 0 : REGISTER_BIT(number);
}

static uint64_t changed_by_access(const struct access *access)
{
    uint64_t changed = access->base_change != 0 ? REGISTER_BIT(access->base) : 0;
    for (unsigned i = 0; i < access->count && access->is_load && !access->is_vector; i++)
        changed |= unless_zero_register(access->registers[i]);
    return changed;
}

uint64_t changed_registers(uint32_t instruction)
{
    struct access access;
    if (decode_access(instruction, &access))
        return changed_by_access(&access);
    size_t i = 0;
    while (i < COUNT_OF(encodings) && (instruction & encodings[i].mask) != encodings[i].pattern)
        i++;
    unsigned fields = i < COUNT_OF(encodings) ? encodings[i].fields : 0;
    return (fields & RESULT ? unless_zero_register(bits(instruction, 4, 0)) : 0) |
           (fields & RESULT_OR_SP ? REGISTER_BIT(bits(instruction, 4, 0)) : 0) |
           (fields & BASE ? REGISTER_BIT(bits(instruction, 9, 5)) : 0) |
           (fields & SECOND ? unless_zero_register(bits(instruction, 14, 10)) : 0) |
           (fields & STATUS ? unless_zero_register(bits(instruction, 20, 16)) : 0) |
           (fields & AFTER_STATUS ? unless_zero_register(bits(instruction, 20, 16) + 1) : 0) |
           (fields & X0 ? REGISTER_BIT(0) : 0);
}

/* The ABI sets x16 and x17 aside for stubs. One forms an address in x16, perhaps loads x17 from
 * there, and jumps by either. Hints, which are landing pads and checks of signatures, may be among
 * its instructions. */
enum stub_kind decode_stub(const struct memory *memory, uintptr_t address, uintptr_t *place)
{
    uintptr_t formed = 0;
    uintptr_t slot = 0;
    for (int i = 0; i < LONGEST_STUB; i++, address += INSTRUCTION_SIZE) {
        uint32_t instruction = instruction_at(memory, address);
        struct addition addition;
        struct access access;
        if (is_jump(instruction) && formed == 0) {
            *place = branch_target(instruction, address);
            return STUB_TO_ADDRESS;
        }
        if (is_register_jump(instruction) && formed != 0 &&
            branch_register(instruction) == FIRST_STUB_REGISTER + (unsigned)(slot != 0)) {
            *place = FIRST_OF(slot, formed);
            return slot != 0 ? STUB_THROUGH_SLOT : STUB_TO_ADDRESS;
        }
        bool is_hint = (instruction & 0xfffff01f) == 0xd503201f;
        if (forms_address(instruction) && bits(instruction, 4, 0) == FIRST_STUB_REGISTER)
            formed = formed_address(instruction, address);
        else if (formed != 0 && decode_addition(instruction, &addition) &&
                 addition.result == FIRST_STUB_REGISTER && addition.source == FIRST_STUB_REGISTER)
            formed += (uintptr_t)addition.amount;
        else if (formed != 0 && decode_access(instruction, &access) &&
                 access.base == FIRST_STUB_REGISTER &&
                 changed_by_access(&access) == REGISTER_BIT(FIRST_STUB_REGISTER + 1))
            slot = formed + (uintptr_t)access.offset;
        else if (!is_hint)
            break;
    }
    return STUB_NONE;
}
