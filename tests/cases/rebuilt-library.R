# One path holds two libraries in turn, built from two versions of one file, which is then deleted.
# Right: each function has its own time and the text of its own version.
source("helpers.R")
folder <- tempfile()
dir.create(folder)
invisible(file.copy("burn.h", folder))
setwd(folder)
Sys.setenv(PKG_CFLAGS = "-g", PKG_LIBS = "-pthread")
library <- paste0("changing", .Platform$dynlib.ext)
for (name in c("version_one", "version_two")) {
  writeLines(c('#include "burn.h"', burner(name)), "changing.c")
  system2(file.path(R.home("bin"), "R"), "CMD SHLIB --preclean changing.c", stdout = FALSE)
  dyn.load(library)
  # On Windows, mixprof learns of a library only at its first sample.
  if (.Platform$OS.type == "unix") unlink("changing.c")
  .Call(name)
  unlink("changing.c")
  dyn.unload(library)
}
