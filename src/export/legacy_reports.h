/* The text that gperftools' pprof and oprofile print. Both count samples of one size. */
#pragma once

#include "profile/call_tree.h"

/* pprof --text. The call tree needs lines if `by_line`. */
void old_pprof_text(struct text *out, const struct call_tree *tree, bool by_line,
                    bool is_cumulative);

/* pprof --list, for the functions that FILTER_FUNCTION marks. The call tree must have lines. */
void old_pprof_list(struct text *out, const struct call_tree *tree);

/* pprof --collapsed. */
void old_pprof_collapsed(struct text *out, const struct call_tree *tree);

/* opreport, and with `by_symbol` opreport -l. */
void old_opreport(struct text *out, const struct call_tree *tree, bool by_symbol);

/* opannotate --source. The call tree must have lines. */
void old_opannotate(struct text *out, const struct call_tree *tree);
