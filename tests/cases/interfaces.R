# Right: each R function > its interface > its routine, interpreted and byte-compiled.
source("helpers.R")
load_c(c(burner("by_call", 0.1),
         "SEXP by_external(SEXP arguments) { BURN(0.1); return R_NilValue; }",
         "void by_c(void) { BURN(0.1); }",
         "void by_fortran_(void) { BURN(0.1001); /* or the compiler would merge them */ }"))
invisible(compiler::enableJIT(0))
interpreted <- function() {
  .Call("by_call")
  .External("by_external")
  .C("by_c")
  .Fortran("by_fortran")
}
compiled <- compiler::cmpfun(interpreted)
invisible(interpreted())
invisible(compiled())
