#include "report/source_lines.h"

struct loaded_source {
    bool is_loaded;
    struct text text;
    string_vector lines;
};

static void load(const struct profile *profile, uint32_t id, struct loaded_source *source)
{
    source->is_loaded = true;
    if (!profile_source_text(profile, id, &source->text))
        return;
    char *rest = source->text.items;
    for (char *line; (line = strsep(&rest, "\n"));) {
        for (char *at = line; *at; at++)
            if (*at == '\t' || *at == '\r' || *at == '\f')
                *at = ' ';
        for (size_t length = strlen(line); length > 0 && line[length - 1] == ' ';)
            line[--length] = '\0';
        if (source->lines.count == 0 && string_starts_with(line, "\xef\xbb\xbf"))
            line += 3;
        vector_push(&source->lines, line + strspn(line, " "));
    }
}

const char *source_line(struct source_lines *cache, uint32_t source, uint32_t line)
{
    struct loaded_source *loaded = vector_at(&cache->loaded, source);
    if (!loaded->is_loaded)
        load(cache->profile, source, loaded);
    return line > 0 && line <= loaded->lines.count ? loaded->lines.items[line - 1] : NULL;
}

void source_lines_deinit(struct source_lines *cache)
{
    vector_each (source, &cache->loaded) {
        text_deinit(&source->text);
        vector_deinit(&source->lines);
    }
    vector_deinit(&cache->loaded);
}
