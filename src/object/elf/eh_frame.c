/* Signal-safe. */
#include "object/elf/eh_frame.h"

#include <dwarf.h>

#include "base/guest.h"

enum {
    HEADER_VERSION = 1,
    HEADER_SIZE = 12,
    INDEX_ROW_SIZE = 8,
    LARGEST_RECORD = 1 << 20,
    ENCODING_FORMAT_MASK = 0x0f,
    ENCODING_BASE_MASK = 0x70,
};

/* A CIE or an FDE: the bytes after its length, and their address in the described program. */
struct record {
    struct cursor cursor;
    const unsigned char *bytes;
    uintptr_t address;
};

static struct record record_open(const struct memory *memory, uintptr_t address)
{
    uint32_t size = (uint32_t)memory_int(memory, address);
    struct record record = {.cursor = cursor_over(NULL, 0), .address = address + sizeof size};
    if (size > 0 && size <= LARGEST_RECORD)
        record.cursor = memory_cursor(memory, record.address, size);
    record.bytes = record.cursor.at;
    return record;
}

static uintptr_t read_pointer(struct record *record, uint8_t encoding)
{
    struct cursor *cursor = &record->cursor;
    uintptr_t base = 0;
    if ((encoding & ENCODING_BASE_MASK) == DW_EH_PE_pcrel)
        base = record->address + (uintptr_t)(cursor->at - record->bytes);
    switch (encoding & ENCODING_FORMAT_MASK) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8: return base + cursor_unsigned(cursor, 8);
    case DW_EH_PE_udata4: return base + cursor_unsigned(cursor, 4);
    case DW_EH_PE_udata2: return base + cursor_unsigned(cursor, 2);
    case DW_EH_PE_sdata4: return base + (uintptr_t)cursor_signed(cursor, 4);
    case DW_EH_PE_sdata2: return base + (uintptr_t)cursor_signed(cursor, 2);
    case DW_EH_PE_uleb128: return base + cursor_uleb128(cursor);
    case DW_EH_PE_sleb128: return base + (uintptr_t)cursor_sleb128(cursor);
    default: cursor->failed = true; return 0;
    }
}

/* What a CIE says about the layout of its FDEs. */
struct entry_format {
    uint8_t pointer_encoding;
    bool has_augmentation;
};

static bool read_common(const struct memory *memory, uintptr_t address, struct cfi_entry *entry,
                        struct entry_format *format)
{
    struct record record = record_open(memory, address);
    struct cursor *cursor = &record.cursor;
    if (cursor_unsigned(cursor, 4) != 0)
        return false;
    uint8_t version = cursor_byte(cursor);
    const char *augmentation = cursor_string(cursor);
    entry->code_factor = cursor_uleb128(cursor);
    entry->data_factor = cursor_sleb128(cursor);
    entry->return_register = version == 1 ? cursor_byte(cursor) : cursor_uleb128(cursor);

    *format = (struct entry_format){DW_EH_PE_absptr, augmentation[0] == 'z'};
    size_t data_size = format->has_augmentation ? cursor_uleb128(cursor) : 0;
    entry->common_program = *cursor;
    cursor_take(&entry->common_program, data_size);
    entry->is_signal_frame = false;
    for (const char *letter = augmentation + format->has_augmentation; *letter; letter++) {
        switch (*letter) {
        case 'R': format->pointer_encoding = cursor_byte(cursor); break;
        case 'P': read_pointer(&record, cursor_byte(cursor)); break;
        case 'L': cursor_byte(cursor); break;
        case 'S': entry->is_signal_frame = true; break;
        case 'B':        /* AArch64: return addresses are signed with the second key */
        case 'G': break; /* AArch64: the frame's memory is tagged */
        default: return false;
        }
    }
    return !cursor->failed && !entry->common_program.failed;
}

static bool read_entry(const struct memory *memory, uintptr_t address, struct cfi_entry *entry)
{
    struct record record = record_open(memory, address);
    uint64_t distance = cursor_unsigned(&record.cursor, 4);
    struct entry_format format;
    if (distance == 0 || !read_common(memory, record.address - distance, entry, &format))
        return false;
    entry->start = read_pointer(&record, format.pointer_encoding);
    entry->end =
        entry->start + read_pointer(&record, format.pointer_encoding & ENCODING_FORMAT_MASK);
    if (format.has_augmentation)
        cursor_take(&record.cursor, cursor_uleb128(&record.cursor));
    entry->program = record.cursor;
    return !record.cursor.failed;
}

size_t cfi_count(const struct memory *memory, uintptr_t header)
{
    /* Every linker writes the sorted index with these encodings. */
    struct cursor cursor = memory_cursor(memory, header, HEADER_SIZE);
    if (cursor_byte(&cursor) != HEADER_VERSION ||
        (cursor_byte(&cursor) & ENCODING_FORMAT_MASK) != DW_EH_PE_sdata4 ||
        cursor_byte(&cursor) != DW_EH_PE_udata4 ||
        cursor_byte(&cursor) != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return 0;
    cursor_take(&cursor, 4);
    return cursor_unsigned(&cursor, 4);
}

bool cfi_at(const struct memory *memory, uintptr_t header, size_t index, struct cfi_entry *entry)
{
    intptr_t offset = memory_int(memory, header + HEADER_SIZE + index * INDEX_ROW_SIZE + 4);
    return read_entry(memory, header + (uintptr_t)offset, entry);
}

bool cfi_find(const struct memory *memory, uintptr_t header, uintptr_t pc, struct cfi_entry *entry)
{
    size_t low = 0;
    for (size_t high = cfi_count(memory, header); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (memory_int(memory, header + HEADER_SIZE + middle * INDEX_ROW_SIZE) <=
            (intptr_t)(pc - header))
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && cfi_at(memory, header, low - 1, entry) && pc >= entry->start &&
           pc < entry->end;
}
