/* Signal-safe. */
#include "unwind/modules.h"

#include <elf.h>
#include <link.h>

#include "base/hash.h"
#include "base/macros.h"

#include "base/guest.h"

enum { NOTE_ALIGNMENT = 4 };

static void read_build_id(const struct memory *memory, const Elf64_Phdr *segment,
                          struct module *module)
{
    uintptr_t end = module->bias + segment->p_vaddr + segment->p_filesz;
    struct cursor notes = memory_cursor(memory, end - segment->p_filesz, segment->p_filesz);
    Elf64_Nhdr note;
    while (cursor_copy(&notes, &note, sizeof note)) {
        const char *name = cursor_take(&notes, round_up(note.n_namesz, NOTE_ALIGNMENT));
        uintptr_t address = end - cursor_left(&notes);
        const void *id = cursor_take(&notes, round_up(note.n_descsz, NOTE_ALIGNMENT));
        if (name && id && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0 &&
            note.n_descsz >= sizeof(uintptr_t)) {
            module->fingerprint = hash_bytes(0, id, note.n_descsz);
            module->check_address = address;
        }
    }
}

bool module_read(const struct memory *memory, uintptr_t header, struct module *module)
{
    Elf64_Ehdr elf;
    if (!memory_copy(memory, header, &elf, sizeof elf) ||
        memcmp(elf.e_ident, ELFMAG, SELFMAG) != 0 || elf.e_phentsize != sizeof(Elf64_Phdr))
        return false;
    size_t size = elf.e_phnum * sizeof(Elf64_Phdr);
    struct cursor segments = memory_cursor(memory, header + elf.e_phoff, size);
    if (segments.failed)
        return false;
    module->fingerprint = hash_bytes(hash_bytes(0, &elf, sizeof elf), segments.at, size);
    module->check_address = header + offsetof(Elf64_Ehdr, e_shoff);
    module->code_start = UINTPTR_MAX;
    module->code_end = 0;
    module->unwind_header = 0;
    for (Elf64_Phdr segment; cursor_copy(&segments, &segment, sizeof segment);) {
        uintptr_t start = module->bias + segment.p_vaddr;
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X)) {
            module->code_start = MIN(module->code_start, start);
            module->code_end = MAX(module->code_end, start + segment.p_memsz);
        } else if (segment.p_type == PT_GNU_EH_FRAME) {
            module->unwind_header = start;
        } else if (segment.p_type == PT_NOTE) {
            read_build_id(memory, &segment, module);
        }
    }
    module->check_word = memory_word(memory, module->check_address);
    return module->code_start < module->code_end;
}

uint32_t modules_find(const struct module_table *table, uintptr_t pc)
{
    for (uint32_t slot = 1, count = table->count; slot < count; slot++) {
        const struct module *module = &table->slots[slot];
        if (module->serial != 0 && pc >= module->code_start && pc < module->code_end)
            return slot;
    }
    return MODULE_NONE;
}

/* The slot that holds `found`, which gets a free one if it is new. */
static uint32_t admit(struct module_table *table, const struct module *found)
{
    uint32_t count = MAX(table->count, 1);
    uint32_t vacant = count;
    for (uint32_t slot = count - 1; slot > MODULE_NONE; slot--) {
        const struct module *known = &table->slots[slot];
        if (known->serial == 0)
            vacant = slot;
        else if (known->code_start == found->code_start && known->path == found->path &&
                 known->fingerprint == found->fingerprint)
            return slot;
    }
    if (vacant == MODULE_LIMIT)
        return MODULE_NONE;
    table->slots[vacant] = *found;
    table->slots[vacant].serial = ++table->last_serial;
    table->count = MAX(count, vacant + 1);
    return vacant;
}

static uint64_t hash_list(const struct memory *memory, uintptr_t entry)
{
    uint64_t hash = 0;
    struct link_map map;
    for (int i = 0; i < MODULE_LIST_LIMIT && memory_copy(memory, entry, &map, sizeof map); i++) {
        hash = hash_bytes(hash, &map, sizeof map);
        entry = (uintptr_t)map.l_next;
    }
    return hash;
}

static void read_list(struct module_table *table, const struct memory *memory, uintptr_t entry)
{
    bool listed[MODULE_LIMIT] = {false};
    struct link_map map;
    for (int i = 0; i < MODULE_LIST_LIMIT && memory_copy(memory, entry, &map, sizeof map); i++) {
        /* A library's first segment starts at address 0 of its file, with the ELF header. */
        uintptr_t header = i == 0 && map.l_addr == 0 ? table->program_header : map.l_addr;
        struct module found = {.bias = map.l_addr, .path = (uintptr_t)map.l_name};
        uint32_t place = table->reading = (uint32_t)i + 1;
        atomic_signal_fence(memory_order_seq_cst);
        if (!(table->unreadable[place / 64] >> place % 64 & 1) &&
            module_read(memory, header, &found))
            listed[admit(table, &found)] = true;
        entry = (uintptr_t)map.l_next;
    }
    table->reading = 0;
    for (uint32_t slot = 1; slot < table->count; slot++)
        if (!listed[slot])
            table->slots[slot].serial = 0;
}

void modules_refresh(struct module_table *table, const struct memory *memory, void *owner)
{
    void *nobody = NULL;
    if (!atomic_compare_exchange_strong(&table->refresher, &nobody, owner))
        return;
    /* While it deletes, the linker's list names libraries that are already unmapped. */
    struct r_debug debug;
    if (memory_copy(memory, table->debug_list, &debug, sizeof debug) &&
        debug.r_state != RT_DELETE) {
        uint64_t hash = hash_list(memory, (uintptr_t)debug.r_map);
        if (hash != table->list_hash)
            memset(table->unreadable, 0, sizeof table->unreadable);
        if (atomic_exchange(&table->is_stale, false) || hash != table->list_hash) {
            table->list_hash = hash;
            read_list(table, memory, (uintptr_t)debug.r_map);
        }
    }
    table->refresher = NULL;
}

void modules_recover(struct module_table *table, void *owner)
{
    table->is_stale = true;
    if (table->refresher == owner) {
        table->unreadable[table->reading / 64] |= UINT64_C(1) << table->reading % 64;
        table->refresher = NULL;
    }
}

void modules_invalidate(struct module_table *table)
{
    for (uint32_t slot = 1; slot < table->count; slot++)
        if (!table->slots[slot].is_permanent)
            table->slots[slot].serial = 0;
    table->is_stale = true;
}

void modules_pin(struct module_table *table)
{
    for (uint32_t slot = 1; slot < table->count; slot++)
        table->slots[slot].is_permanent = true;
}
