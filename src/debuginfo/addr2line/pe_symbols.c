/* Neither symbols nor exports have sizes, so a name covers the function that .pdata starts at it.
 * Code without an entry there is named only where its end is certain. */
#include "debuginfo/addr2line/pe_symbols.h"

#include "object/pe/pdata.h"
#include "object/pe/pe.h"

enum { SYSTEM_CALL_STUB_SIZE = 32 };

static bool has_entry(const struct object *object, uint64_t address)
{
    struct extent function;
    return object_function_at(object, address, &function);
}

static void add_label(void *visitor, struct span name, uint64_t address, bool is_global)
{
    struct symbol_table *table = visitor;
    const char *kept = arena_copy(&table->arena, name.bytes, name.size);
    table->has_fortran |= string_starts_with(kept, "_gfortran_");
    /* A stub has the name of the function that it leads to. It still ends the code before it. */
    if (kept[0] == '.' || object_has_stub_at(table->object, address))
        kept = "";
    vector_push(&table->symbols,
                (struct symbol){address, 0, kept, is_global ? ORIGIN_EXPORT : ORIGIN_LOCAL});
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const struct symbol *)a)->start, ((const struct symbol *)b)->start);
}

/* The symbol table has every function, so one in assembly lasts until the next. */
static void measure_labels(struct symbol_table *table)
{
    const struct object *object = table->object;
    vector_sort(&table->symbols, compare_starts);
    for (size_t i = 0; i + 1 < table->symbols.count; i++) {
        struct symbol *symbol = &table->symbols.items[i];
        uint64_t end = symbol[1].start;
        struct pdata_entry next;
        if (pdata_at(&object->memory, &object->module,
                     pdata_search(&object->memory, &object->module, symbol->start), &next))
            end = MIN(end, next.start);
        symbol->size = end - MIN(end, symbol->start);
    }
}

/* mov %rcx, %r10; mov $number, %eax */
static bool is_system_call(const struct object *object, uint64_t address)
{
    static const char start[] = "\x4c\x8b\xd1\xb8";
    const void *code = memory_view(&object->memory, address, SYSTEM_CALL_STUB_SIZE);
    return code && memcmp(code, start, strlen(start)) == 0 && !has_entry(object, address);
}

static void add_export(void *visitor, struct exported entry)
{
    struct symbol_table *table = visitor;
    if (entry.kind == EXPORT_FUNCTION)
        vector_push(&table->symbols, (struct symbol){entry.address,
                                                     is_system_call(table->object, entry.address)
                                                         ? SYSTEM_CALL_STUB_SIZE
                                                         : 0,
                                                     entry.name, ORIGIN_EXPORT});
}

void pe_symbols_add(struct symbol_table *table)
{
    pe_each_symbol(table->object, add_label, table);
    measure_labels(table);
    size_t kept = 0;
    vector_each (symbol, &table->symbols)
        if (symbol->name[0])
            table->symbols.items[kept++] = *symbol;
    table->symbols.count = kept;
    object_each_export(table->object, add_export, table);
}
