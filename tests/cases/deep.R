# Right: 100 times down > call_back, then 500 times descend, then burn.
source("helpers.R")
load_c(c(burner("burn"),
         "SEXP call_back(SEXP f, SEXP n) {",
         "  eval(PROTECT(lang2(f, n)), R_GlobalEnv); UNPROTECT(1); return R_NilValue;",
         "}"))
descend <- compiler::cmpfun(function(n) if (n == 1) .Call("burn") else descend(n - 1))
down <- compiler::cmpfun(function(n) if (n == 0) descend(500) else .Call("call_back", down, n - 1))
invisible(down(100))
