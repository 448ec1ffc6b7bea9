/* The text that gperftools' pprof and oprofile print. Both count samples of one size. */
#pragma once

#include "profile/call_tree.h"

/* pprof --text. The view needs lines if `by_line`. */
void old_pprof_text(struct text *out, const struct view *view, bool by_line, bool is_cumulative);

/* pprof --list, for the functions that FILTER_FUNCTION marks. The view must have lines. */
void old_pprof_list(struct text *out, const struct view *view);

/* pprof --collapsed. */
void old_pprof_collapsed(struct text *out, const struct view *view);

/* opreport, and with `by_symbol` opreport -l. */
void old_opreport(struct text *out, const struct view *view, bool by_symbol);

/* opannotate --source. The view must have lines. */
void old_opannotate(struct text *out, const struct view *view);
