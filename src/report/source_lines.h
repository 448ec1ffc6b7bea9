/* A profile's sources, a line at a time: those that it saved, and those found by --source-path. */
#pragma once

#include "profile/view.h"
#include "report/page.h"

struct source_file {
    bool is_loaded;
    string_vector lines;  /* empty if it is missing; tabs are expanded and line ends are gone */
    const char *mismatch; /* why a file that was found is not shown, or NULL */
};

/* Set `view` in a zeroed cache. */
struct source_lines {
    const struct view *view;
    VECTOR(struct source_file) files;
    struct arena arena;
};

/* Valid until the next call; the lines last as long as the cache. */
const struct source_file *source_file(struct source_lines *cache, uint32_t source);

/* "em.cpp:302", or NULL if the frame has no line. */
const char *place_name(struct arena *arena, const struct source_lines *cache,
                       const struct folded_frame *frame);

/* The frame's line without its indentation, or its call; or NULL. */
const char *place_text(struct source_lines *cache, const struct folded_frame *frame);

/* A row of a stack: the function, its language, its place and that line. */
void frame_add_row(struct page *page, struct grid *grid, struct source_lines *cache,
                   const struct folded_frame *frame);

void source_lines_deinit(struct source_lines *cache);
