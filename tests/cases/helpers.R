# Shared by the cases. Run a case from this folder: Rscript callback.R

# Burns `seconds` of this process's CPU time in R code. The JIT would add more at its first call.
# On Windows it is three times as much, as with BURN, since samples are far apart under Wine.
spin <- compiler::cmpfun(function(seconds = 0.3) {
  cpu <- function() sum(proc.time()[1:2])
  until <- cpu() + seconds * if (.Platform$OS.type == "windows") 3 else 1
  while (cpu() < until) for (i in 1:20000) i * i
})

# Compiles source files in a temporary folder, and returns the library's path.
compile <- function(files, flags = "") {
  folder <- chartr("\\", "/", tempfile())
  dir.create(folder)
  file.copy(c(files, "burn.h"), folder)
  # On Windows, it is for mixprof to ask for debug information.
  flags <- paste(if (.Platform$OS.type == "unix") "-g" else "-pthread", flags)
  names <- c("PKG_CFLAGS", "PKG_CXXFLAGS", "PKG_FFLAGS", "PKG_LIBS")
  do.call(Sys.setenv, sapply(names, function(name) flags, simplify = FALSE))
  on.exit(Sys.unsetenv(names))
  copies <- file.path(folder, basename(files))
  r <- file.path(R.home("bin"), "R")
  stopifnot(system2(r, c("CMD SHLIB", shQuote(copies)), stdout = FALSE) == 0)
  sub("[.][^.]*$", .Platform$dynlib.ext, copies[1])
}

# Compiles C source, loads it and returns the library's path.
load_c <- function(source, flags = "") {
  file <- tempfile(fileext = ".c")
  writeLines(c('#include "burn.h"', source), file)
  library <- compile(file, flags)
  dyn.load(library)
  invisible(library)
}

# C source of a .Call routine that burns CPU time.
burner <- function(name, seconds = 0.3) {
  sprintf("SEXP %s(void) { BURN(%f); return R_NilValue; }", name, seconds)
}
