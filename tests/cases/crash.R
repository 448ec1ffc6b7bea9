# Usage: Rscript crash.R HOW
# Right: 0.3 s in `before`, however it ends; and for a crash, doomed > .Call > HOW.
source("helpers.R")
load_c(c("#include <signal.h>", "#include <stdlib.h>", "#include <unistd.h>",
         "SEXP by_fault(void) { *(volatile int *)8 = 1; return R_NilValue; }",
         "SEXP by_abort(void) { abort(); }",
         "SEXP by_exit(void) { _exit(3); }",
         "SEXP by_kill(void) { raise(SIGKILL); return R_NilValue; }"))
before <- function() spin(0.3)
doomed <- function(how) .Call(how)
before()
doomed(commandArgs(TRUE))
