# Usage: Rscript install.R LIBRARY CRAN PACKAGE...
#
# Builds each package from source, with debug information, unless the library has it already.
args <- commandArgs(trailingOnly = TRUE)
dir.create(args[1], recursive = TRUE, showWarnings = FALSE)
.libPaths(c(args[1], .libPaths()))
flags <- tempfile()
writeLines(paste(c("CFLAGS", "CXXFLAGS", paste0("CXX", c(11, 14, 17, 20), "FLAGS"), "FFLAGS"),
                 "+= -g"), flags)
Sys.setenv(R_MAKEVARS_USER = flags)
for (package in setdiff(args[-(1:2)], list.files(args[1]))) {
  message("Building ", package, "...")
  install.packages(package, args[1], args[2], quiet = TRUE, keep_outputs = tempdir())
  log <- file.path(tempdir(), paste0(package, ".out"))
  if (!package %in% list.files(args[1]) && file.exists(log)) writeLines(tail(readLines(log), 20))
}
