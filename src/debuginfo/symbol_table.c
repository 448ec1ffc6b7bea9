#include "debuginfo/symbol_table.h"

#include "debuginfo/r_probe.h"

static void add_routine(void *visitor, const char *name, uint64_t address, bool is_fortran)
{
    struct symbol_table *table = visitor;
    table->has_fortran |= is_fortran;
    if (address != 0)
        vector_push(&table->symbols, (struct symbol){address, 0, name, ORIGIN_REGISTRATION,
                                                     .is_fortran = is_fortran});
}

/* Of aliases, the one that people call comes first: free before __libc_free and cfree. */
static int compare_symbols(const void *first, const void *second)
{
    const struct symbol *a = first;
    const struct symbol *b = second;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    int orders[] = {
        COMPARE(a->origin, b->origin),
        COMPARE(strspn(a->name, "_"), strspn(b->name, "_")),
        COMPARE(a->is_weak, b->is_weak),
        COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@")),
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i] != 0)
            return orders[i];
    return strcmp(a->name, b->name);
}

/* Keeps one symbol for each address. A routine that is registered under several names has none. */
static void merge_aliases(struct symbol_table *table)
{
    size_t kept = 0;
    for (size_t i = 0; i < table->symbols.count; i++) {
        const struct symbol *alias = &table->symbols.items[i];
        struct symbol *best = kept > 0 ? &table->symbols.items[kept - 1] : NULL;
        if (!best || best->start != alias->start) {
            table->symbols.items[kept++] = *alias;
            continue;
        }
        best->size = MAX(best->size, alias->size);
        best->is_fortran |= alias->is_fortran;
        if (best->origin == ORIGIN_REGISTRATION && !string_equals(best->name, alias->name))
            best->name = "";
    }
    table->symbols.count = kept;
}

void symbol_table_finish(struct symbol_table *table)
{
    r_probe_routines(table->object, add_routine, table);
    vector_sort(&table->symbols, compare_symbols);
    merge_aliases(table);
}

void symbol_table_deinit(struct symbol_table *table)
{
    vector_deinit(&table->symbols);
    arena_deinit(&table->arena);
}

/* The last symbol that starts at or before `address`. */
static const struct symbol *find_before(const struct symbol_table *table, uint64_t address)
{
    size_t low = 0;
    for (size_t high = table->symbols.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (table->symbols.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? &table->symbols.items[low - 1] : NULL;
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address,
                                       uint64_t start)
{
    const struct symbol *symbol = find_before(table, address);
    bool covers = symbol && symbol->name[0] &&
                  (symbol->size ? address - symbol->start < symbol->size : symbol->start == start);
    return covers ? symbol : NULL;
}
