#include "decode/symbolizer.h"

#include <errno.h>

#include "backend/linux/collect/library_cache.h"
#include "base/description.h"
#include "base/file.h"
#include "profile/libraries.h"

struct catalog_library {
    struct binary *binary; /* NULL if the file could not be had */
    bool owns_binary;
    uint32_t row; /* 0 until a stack passes through it */
    char *path;
    char *package;
    bool keeps_code;
};

struct frame_span {
    uint32_t first;
    uint32_t count;
};

static uint32_t *latest_of(struct catalog *catalog, const char *path, uint64_t fingerprint)
{
    char *key = heap_format("%lx:%s", fingerprint, path);
    uint32_t number = table_intern_string(&catalog->keys, key, NULL);
    free(key);
    return vector_at(&catalog->latest, number);
}

static uint32_t add_library(struct catalog *catalog, struct binary *binary, bool owns_binary)
{
    /* A library without a binary is told from the others by its place in the list. */
    uintptr_t key = binary ? (uintptr_t)binary : catalog->libraries.count + 1;
    bool is_new;
    uint32_t number = table_intern(&catalog->binaries, &key, sizeof key, &is_new);
    if (is_new)
        *vector_at(&catalog->libraries, number) = (struct catalog_library){binary, owns_binary};
    return number;
}

void catalog_offer(struct catalog *catalog, const struct entry_library *library)
{
    *latest_of(catalog, library->path, library->fingerprint) =
        add_library(catalog, library->binary, false);
}

#define FILE_WAS_GONE "the file was gone, or had changed, before it could be read"
#define NO_MEMORY "the recorder ran out of memory"

static void note_loss(struct catalog *catalog, const char *path, const char *loss,
                      const char *cause)
{
    char *text = heap_format("%s %s: %s.", path_base(path), loss, cause);
    writer_intern(catalog->writer, TABLE_NOTE, &(struct note){catalog->run, text});
    free(text);
}

static bool is_part_of_r(const struct entry_process *process, const char *path, const char *package)
{
    if (!process->r_library)
        return false;
    if (package)
        return string_equals(package, "methods"); /* S4's dispatch */
    char *direct = path_join("", path);
    char *modules = path_join(process->r_home, "modules");
    bool is_part = string_equals(path, process->r_library) ||
                   string_ends_with(direct, "/bin/exec/R") || path_is_inside(direct, modules);
    free(direct);
    free(modules);
    return is_part;
}

uint32_t catalog_find(struct catalog *catalog, const struct entry_process *process,
                      struct loaded_library loaded)
{
    const char *path = loaded.path[0] ? loaded.path : process->executable;
    uint32_t *latest = latest_of(catalog, path, loaded.fingerprint);
    if (*latest == 0) {
        errno = 0;
        struct image *image = loaded_open(process->pid, process->executable, loaded);
        if (!image || image->salvage_bias != 0)
            note_loss(catalog, path,
                      image ? "has no lines, and only the names that it exports" : "has no names",
                      errno == ENOMEM || !heap_has_room(0) ? NO_MEMORY : FILE_WAS_GONE);
        *latest = add_library(catalog, image ? binary_create(image, path) : NULL, true);
    }
    struct catalog_library *library = &catalog->libraries.items[*latest];
    if (library->row != 0)
        return *latest;
    /* A search path such as $ORIGIN/../.. leads through folders that the library is not in. */
    char *direct = path_join("", path);
    library->path = direct;
    library->package = package_of(direct);
    char *folder = installed_folder_of(direct);
    char *version = folder ? description_version(folder) : NULL;
    struct library row = {direct, library->package, version,
                          library->binary ? binary_build_id(library->binary) : NULL,
                          is_part_of_r(process, path, library->package)};
    library->row = writer_intern(catalog->writer, TABLE_LIBRARY, &row);
    /* The interpreter's and the system's functions are large, and not the user's to change. */
    enum library_class class = library_class_of(path);
    bool is_systems = !library->package && string_in_words(direct, "/usr/bin/* /usr/lib* /lib*");
    library->keeps_code =
        !row.is_r && (class == LIBRARY_BLAS || (class == LIBRARY_OTHER && !is_systems));
    free(folder);
    free(version);
    return *latest;
}

static uint32_t source_row(struct catalog *catalog, uint32_t library, const char *path)
{
    if (!path)
        return 0;
    /* A binary keeps one copy of each path. */
    uint64_t key[] = {library, (uintptr_t)path};
    uint32_t *row =
        vector_at(&catalog->sources, table_intern(&catalog->source_keys, key, sizeof key, NULL));
    if (*row == 0) {
        struct text text = {0};
        bool has_text = !catalog->skips_source_files &&
                        binary_read_source(catalog->libraries.items[library].binary, path, &text);
        *row = writer_source(catalog->writer,
                             (struct source){path, .is_foreign = source_is_foreign(path)},
                             has_text ? text_string(&text) : NULL, text.count);
        text_deinit(&text);
    }
    return *row;
}

static const struct code_location *locate(struct catalog *catalog, uint32_t number,
                                          uint64_t address)
{
    const struct catalog_library *library = vector_at(&catalog->libraries, number);
    struct code_location *location = &catalog->location;
    if (library->binary && binary_is_intact(library->binary)) {
        errno = 0;
        binary_locate(library->binary, address, location);
        if (errno == ENOMEM)
            note_loss(catalog, library->path, "may lack some names and lines", NO_MEMORY);
        if (binary_is_intact(library->binary))
            return location;
    }
    if (library->binary)
        note_loss(catalog, library->path, "lacks some names", "the file was overwritten");
    *location =
        (struct code_location){.levels = {location->levels.items, 0, location->levels.capacity}};
    vector_push(&location->levels, (struct debug_level){0});
    return location;
}

static uint32_t function_row(struct catalog *catalog, uint32_t number,
                             const struct debug_level *level)
{
    const struct catalog_library *library = &catalog->libraries.items[number];
    const struct code_location *location = &catalog->location;
    bool is_inlined = level != location->levels.items;
    struct function function = {
        .kind = FUNCTION_NATIVE,
        .name = level->function.names.name,
        .full_name = level->function.names.full_name,
        .package = library->package,
        .library = library->row,
        .address = is_inlined ? 0 : location->start,
        .source = source_row(catalog, number, level->function.file),
        .line = level->function.line,
        .language = level->function.names.language,
        .role = is_inlined ? ROLE_NONE : location->role,
        .is_unoptimised = level->function.is_unoptimised,
    };
    return writer_intern(catalog->writer, TABLE_FUNCTION, &function);
}

uint32_t catalog_function(struct catalog *catalog, uint32_t library, uint64_t address,
                          bool *has_inlined_copies)
{
    const struct debug_level *outermost = locate(catalog, library, address)->levels.items;
    *has_inlined_copies = outermost->function.has_inlined_copies;
    return function_row(catalog, library, outermost);
}

static void add_frames(struct catalog *catalog, uint32_t number, uint64_t address)
{
    const struct code_location *location = locate(catalog, number, address);
    vector_each (level, &location->levels) {
        bool is_inlined = level != location->levels.items;
        uint32_t row = function_row(catalog, number, level);
        if (!is_inlined && catalog->libraries.items[number].keeps_code && location->code.size > 0)
            writer_attach(catalog->writer, ATTACHMENT_CODE, row, location->code.bytes,
                          location->code.size);
        struct frame frame = {is_inlined ? FRAME_INLINED : FRAME_CALL, row,
                              source_row(catalog, number, level->file), level->line, address};
        vector_push(&catalog->frames, writer_intern(catalog->writer, TABLE_FRAME, &frame));
    }
}

const uint32_t *catalog_frames(struct catalog *catalog, uint32_t library, uint64_t address,
                               size_t *count)
{
    uint64_t key[] = {library, library ? address : 0};
    struct frame_span *span =
        vector_at(&catalog->spans, table_intern(&catalog->places, key, sizeof key, NULL));
    if (span->count == 0) {
        span->first = (uint32_t)catalog->frames.count;
        add_frames(catalog, library, key[1]);
        span->count = (uint32_t)catalog->frames.count - span->first;
    }
    *count = span->count;
    return &catalog->frames.items[span->first];
}

void catalog_deinit(struct catalog *catalog)
{
    vector_each (library, &catalog->libraries) {
        if (library->owns_binary && library->binary)
            binary_destroy(library->binary);
        free(library->path);
        free(library->package);
    }
    table_deinit(&catalog->keys);
    table_deinit(&catalog->binaries);
    table_deinit(&catalog->places);
    table_deinit(&catalog->source_keys);
    vector_deinit(&catalog->latest);
    vector_deinit(&catalog->libraries);
    vector_deinit(&catalog->spans);
    vector_deinit(&catalog->frames);
    vector_deinit(&catalog->sources);

    vector_deinit(&catalog->location.levels);
}
