# Small packages, made for a test.

# A package of one R function and one C function. `fields` go into its DESCRIPTION.
make_package <- function(name, fields = NULL) {
  folder <- file.path(new_folder(), name)
  for (part in c("R", "src")) dir.create(file.path(folder, part), recursive = TRUE)
  write_file("DESCRIPTION", c(paste("Package:", name), "Version: 1.0", fields), folder)
  write_file("NAMESPACE", c("export(own, relay, native)", sprintf("useDynLib(%s)", name)), folder)
  write_file("R/code.R", c("own <- function() {", "  for (i in 1:1e7) sqrt(i)", "}",
                           "relay <- function(f) .Call('call_back', f)",
                           "native <- function() .Call('count_up')"), folder)
  write_file("src/code.c", c(
    "#include <Rinternals.h>",
    "SEXP call_back(SEXP f) { eval(PROTECT(lang1(f)), R_GlobalEnv); UNPROTECT(1); return f; }",
    "SEXP count_up(void) { for (volatile int i = 0; i < 3e8;) i++; return R_NilValue; }"
  ), folder)
  folder
}

# Its sources are then gone, and its native code has no lines.
install_package <- function(folder) {
  library <- new_folder()
  output_of(c("R", "CMD", "INSTALL", "--with-keep.source", "-l", library, folder))
  output_of(c("strip", "-g", Sys.glob(file.path(library, "*", "libs", "*.so"))))
  unlink(folder, recursive = TRUE)
  c(R_LIBS = library)
}
