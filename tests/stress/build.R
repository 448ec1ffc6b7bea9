# Compiles the libraries that the trials share. Like them, it runs in tests/cases.
source("helpers.R")
folder <- Sys.getenv("STRESS_LIBRARY")
stopifnot(file.copy(compile("../stress/hazards.cpp", "-pthread"), folder))
for (name in c("first", "second")) {
  library <- load_c(sprintf("SEXP %s(SEXP n) { BURN(0.001); return ScalarReal(asReal(n) + %d); }",
                            name, nchar(name)))
  stopifnot(file.copy(library, file.path(folder, paste0(name, ".so"))))
}
stopifnot(system2("cc", c("-shared", "-fPIC", "-D_GNU_SOURCE", "../stress/preloaded.c", "-o",
                          file.path(folder, "preloaded.so"))) == 0)
