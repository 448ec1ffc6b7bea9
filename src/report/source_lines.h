/* A profile's sources, a line at a time: those that it saved, and those found by --source-path. */
#pragma once

#include "profile/call_tree.h"
#include "report/terminal_text.h"

struct source_file {
    bool is_loaded;
    const char *path;     /* where its lines come from */
    string_vector lines;  /* empty if it is missing; tabs are expanded and line ends are gone */
    const char *mismatch; /* why it is not shown, other than that it is gone; or NULL */
};

/* The paths of the files whose text is in something that is being written. Starts zeroed. */
struct quoted_files {
    struct table own;
    struct table foreign;
};

void quoted_files_add(struct quoted_files *files, const char *path, bool is_foreign);
void quoted_files_deinit(struct quoted_files *files);

/* Set `tree` in a zeroed cache. */
struct source_lines {
    const struct call_tree *tree;
    VECTOR(struct source_file) files;
    size_t line_count;
    struct arena arena;
};

/* Valid until the next call; the lines last as long as the cache. */
const struct source_file *source_file(struct source_lines *cache, uint32_t source);

/* "em.cpp:302", or NULL if the frame has no line. */
const char *place_name(struct arena *arena, const struct source_lines *cache,
                       const struct folded_frame *frame);

/* The frame's line without its indentation, or its call; or NULL. */
const char *place_text(struct source_lines *cache, const struct folded_frame *frame);

/* The file that place_text takes its line from, or NULL. */
const char *place_text_path(struct source_lines *cache, const struct folded_frame *frame);

/* As place_text, for text that is to be shown: NULL if the selection omits code. */
const char *place_quote(struct terminal_text *screen, struct source_lines *cache,
                        const struct folded_frame *frame);

/* A row of a stack: the function, its language, its place and that line. */
void frame_add_row(struct terminal_text *screen, struct grid *grid, struct source_lines *cache,
                   const struct folded_frame *frame);

void source_lines_deinit(struct source_lines *cache);
