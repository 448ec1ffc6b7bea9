# A small program, built in many ways.

inlining_program <- c(
  "static inline __attribute__((always_inline)) void inner(void) {",
  "  for (volatile int i = 0; i < 1e8;) i++; /* hot */", "}",
  "static __attribute__((noinline)) void hidden(void) { inner(); }", "int main(void) { hidden(); }"
)

# Builds a.out in a new folder, by lines of shell, and returns that.
build_program <- function(...) {
  folder <- dirname(write_file("p.c", inlining_program))
  output_of(c("sh", "-ec", paste(c(...), collapse = "\n")), folder)
  folder
}

record_program <- function(folder, ...) record("--", "./a.out", wd = folder, ...)
notes_of <- function(run) as.character(query(run, "SELECT text FROM note")$text)

expect_inlined_line <- function(run) {
  hottest <- report(run, "--by", "line")$rows[1, ]
  testthat::expect_equal(list(hottest$name, hottest$file, hottest$line), list("inner", "p.c", 2))
  testthat::expect_equal(notes_of(run), character())
}
