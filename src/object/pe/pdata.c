#include "object/pe/pdata.h"

#include "object/pe/pe.h"

enum { FLAG_CHAINED = 4, CODE_SIZE = 2, FRAME_OFFSET_UNIT = 16, INFO_IS_ENTRY = 1 };

static struct pe_range table_of(const struct memory *memory, const struct module *module)
{
    struct pe_range table = {0};
    if (module->unwind_header != 0)
        memory_copy(memory, module->unwind_header, &table, sizeof table);
    return table;
}

bool pdata_at(const struct memory *memory, const struct module *module, size_t index,
              struct pdata_entry *entry)
{
    struct pe_range table = table_of(memory, module);
    return index < table.size / sizeof *entry &&
           memory_copy(memory, module->bias + table.address + index * sizeof *entry, entry,
                       sizeof *entry);
}

size_t pdata_search(const struct memory *memory, const struct module *module, uintptr_t pc)
{
    struct pdata_entry entry;
    size_t low = 0;
    for (size_t high = table_of(memory, module).size / sizeof entry; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (pdata_at(memory, module, middle, &entry) && entry.end <= pc - module->bias)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool pdata_find(const struct memory *memory, const struct module *module, uintptr_t pc,
                struct pdata_entry *entry)
{
    return pdata_at(memory, module, pdata_search(memory, module, pc), entry) &&
           entry->start <= pc - module->bias && pc - module->bias < entry->end;
}

bool pdata_read_info(const struct memory *memory, const struct module *module,
                     const struct pdata_entry *entry, struct pdata_info *info)
{
    uintptr_t address = module->bias + entry->info;
    /* In place of information, an entry may point at the entry that it continues. */
    if (entry->info & INFO_IS_ENTRY) {
        *info = (struct pdata_info){.version = 1, .is_chained = true};
        return memory_copy(memory, address - INFO_IS_ENTRY, &info->parent, sizeof info->parent);
    }
    struct {
        uint8_t version_and_flags;
        uint8_t prologue_size;
        uint8_t code_count;
        uint8_t frame;
    } head;
    if (!memory_copy(memory, address, &head, sizeof head))
        return false;
    address += sizeof head;
    *info = (struct pdata_info){
        .version = head.version_and_flags & 7,
        .frame_register = head.frame & 15,
        .frame_offset = (head.frame >> 4) * FRAME_OFFSET_UNIT,
        .is_chained = head.version_and_flags >> 3 & FLAG_CHAINED,
    };
    if (head.code_count > 0)
        info->codes = memory_cursor(memory, address, (size_t)head.code_count * CODE_SIZE);
    return (info->version == 1 || info->version == 2) && !info->codes.failed &&
           (!info->is_chained ||
            memory_copy(memory, address + round_up(head.code_count, 2) * CODE_SIZE, &info->parent,
                        sizeof info->parent));
}

struct pdata_entry pdata_primary(const struct memory *memory, const struct module *module,
                                 struct pdata_entry entry)
{
    struct pdata_info info;
    for (int i = 0;
         i < PDATA_CHAIN_LIMIT && pdata_read_info(memory, module, &entry, &info) && info.is_chained;
         i++)
        entry = info.parent;
    return entry;
}
