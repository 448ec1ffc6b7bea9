# Right: `say "hé" \ there` > .Call > in_c takes 0.3 s, and in_r > spin takes 0.2 s.
source("helpers.R")
load_c(c("static inline void inlined(void) { BURN(0.3); }",
         "SEXP in_c(void) { inlined(); return R_NilValue; }"))
`say "hé" \\ there` <- function() .Call("in_c") # nolint: object_name_linter.
in_r <- function() {
  spin(0.2)
  numeric(1e6)
}
invisible(`say "hé" \\ there`())
invisible(in_r())
