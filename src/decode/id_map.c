/* Events come from a process that may have overwritten its own memory, so nothing is trusted. */
#include "decode/id_map.h"

#include "base/file.h"
#include "events/events.h"

enum { NUMBER_LIMIT = 1 << 24, R_FILE_LIMIT = 16 << 20 };

struct mapped_library {
    uint32_t library;
    uintptr_t bias;
};

/* Functions, sources and calls are numbered together. */
struct definition {
    uint32_t function;
    uint32_t source;
    uint32_t expression;
    uint32_t lines_before; /* in the source, before the text that R counts lines in */
};

static struct definition look_up(const struct dictionary *dictionary, uint64_t number)
{
    return number < dictionary->definitions.count ? dictionary->definitions.items[number]
                                                  : (struct definition){0};
}

static uint32_t script_row(struct dictionary *dictionary)
{
    const struct script *script = dictionary->script;
    struct definition *definition = vector_at(&dictionary->definitions, SOURCE_SCRIPT);
    if (script && definition->source == 0)
        definition->source =
            writer_source(dictionary->catalog->writer, (struct source){script->path},
                          text_string(&script->text), script->text.count);
    return definition->source;
}

static void place(struct dictionary *dictionary, uint32_t number, uint32_t line,
                  uint32_t *source_row, uint32_t *source_line)
{
    struct definition source = look_up(dictionary, number);
    *source_row = number == SOURCE_SCRIPT ? script_row(dictionary) : source.source;
    *source_line = *source_row ? source.lines_before + line : 0;
}

static void define_module(struct dictionary *dictionary, struct cursor *body)
{
    struct event_module event;
    cursor_copy(body, &event, sizeof event);
    const char *path = cursor_string(body);
    if (!body->failed && event.slot != MODULE_NONE && event.slot < MODULE_LIMIT)
        *vector_at(&dictionary->modules, event.slot) = (struct mapped_library){
            catalog_find(dictionary->catalog, dictionary->process,
                         (struct loaded_library){path, event.fingerprint, event.bias}),
            event.bias};
}

static void define_function(struct dictionary *dictionary, struct cursor *body)
{
    struct event_function event;
    cursor_copy(body, &event, sizeof event);
    const char *name = cursor_string(body);
    const char *package = cursor_string(body);
    if (body->failed || event.number >= NUMBER_LIMIT)
        return;
    struct function function = {
        .kind = event.flags & R_FUNCTION_IS_BUILTIN ? FUNCTION_BUILTIN : FUNCTION_R,
        .name = name[0] ? name : NULL,
        .package = package[0] ? package : NULL,
        .role = event.flags & R_FUNCTION_IN_NAMESPACE ? ROLE_NAMESPACE : ROLE_NONE,
    };
    place(dictionary, event.source, event.line, &function.source, &function.line);
    vector_at(&dictionary->definitions, event.number)->function =
        writer_intern(dictionary->catalog->writer, TABLE_FUNCTION, &function);
}

/* R holds the text of what it parsed, unless it was told not to. Names like <text> are no files. */
static uint32_t save_source(const struct catalog *catalog, const char *file, const char *folder,
                            const char *text)
{
    char *path = file[0] && file[0] != '<' ? path_join(folder, file)
                                           : heap_string(file[0] ? file : "<console>");
    struct text saved = {0};
    if (!text[0] && path[0] == '/' && !catalog->skips_source_files &&
        file_read(path, R_FILE_LIMIT, &saved))
        text = text_string(&saved);
    uint32_t row =
        writer_source(catalog->writer, (struct source){path}, text[0] ? text : NULL, strlen(text));
    text_deinit(&saved);
    free(path);
    return row;
}

static void define_source(struct dictionary *dictionary, struct cursor *body)
{
    struct event_source event;
    cursor_copy(body, &event, sizeof event);
    const char *file = cursor_string(body);
    const char *folder = cursor_string(body);
    const char *text = cursor_string(body);
    if (body->failed || event.number >= NUMBER_LIMIT)
        return;
    if (event.is_call) {
        vector_at(&dictionary->definitions, event.number)->expression = writer_intern(
            dictionary->catalog->writer, TABLE_EXPRESSION, &(struct expression){text});
        return;
    }
    uint32_t line = !file[0] && dictionary->script
                        ? script_find(dictionary->script, text, event.script_line)
                        : 0;
    struct definition source = {
        .source =
            line ? script_row(dictionary) : save_source(dictionary->catalog, file, folder, text),
        .lines_before = line ? line - 1 : 0,
    };
    *vector_at(&dictionary->definitions, event.number) = source;
}

void dictionary_define(struct dictionary *dictionary, struct entry *entry)
{
    if (entry->type == EVENT_MODULE)
        define_module(dictionary, &entry->body);
    else if (entry->type == EVENT_FUNCTION)
        define_function(dictionary, &entry->body);
    else
        define_source(dictionary, &entry->body);
}

static uint32_t push(struct writer *writer, uint32_t parent, uint32_t frame)
{
    return writer_intern(writer, TABLE_STACK, &(struct stack){parent, frame});
}

static uint32_t push_native(struct dictionary *dictionary, uint32_t parent, struct stack_item item)
{
    struct mapped_library module = {0};
    if (item.where < dictionary->modules.count)
        module = dictionary->modules.items[item.where];
    size_t count;
    const uint32_t *frames =
        catalog_frames(dictionary->catalog, module.library, item.value - module.bias, &count);
    for (size_t i = 0; i < count; i++)
        parent = push(dictionary->catalog->writer, parent, frames[i]);
    return parent;
}

uint32_t dictionary_extend(struct dictionary *dictionary, uint32_t parent, struct stack_item item)
{
    struct frame frame = {FRAME_TRUNCATED};
    if (item.kind == ITEM_NATIVE)
        return push_native(dictionary, parent, item);
    if (item.kind == ITEM_R && look_up(dictionary, item.value).function != 0)
        frame = (struct frame){FRAME_CALL, look_up(dictionary, item.value).function};
    else if (item.kind == ITEM_TOP_LEVEL)
        frame = (struct frame){FRAME_TOP_LEVEL};
    else if (item.kind == ITEM_OVERHEAD)
        frame = (struct frame){FRAME_OVERHEAD};
    else if (item.kind == ITEM_PROMISE)
        frame = (struct frame){FRAME_PROMISE, .distance = (uint32_t)item.value};
    frame.expression = look_up(dictionary, item.where).expression;
    place(dictionary, item.where, item.line, &frame.source, &frame.line);
    struct writer *writer = dictionary->catalog->writer;
    return push(writer, parent, writer_intern(writer, TABLE_FRAME, &frame));
}

void dictionary_deinit(struct dictionary *dictionary)
{
    vector_deinit(&dictionary->modules);
    vector_deinit(&dictionary->definitions);
}
