# gperftools' own tools, and mixprof's stand-in for its library.

config <- function(part) trimws(output_of(c(mixprof_path, "config", paste0("--", part))))

in_folder <- function(folder, name) list(path = file.path(folder, name))

# The table of `pprof --text`, with its total.
pprof_table <- function(text) {
  lines <- lines_of(text)
  pattern <- "^ *(\\d+) +[0-9.]+% +[0-9.]+% +(\\d+) +[0-9.]+% (.*)$"
  rows <- grep(pattern, lines, value = TRUE)
  list(total = as.numeric(sub("Total: (\\d+) samples", "\\1", grep("^Total", lines, value = TRUE))),
       flat = setNames(as.numeric(sub(pattern, "\\1", rows)), sub(pattern, "\\3", rows)),
       cum = setNames(as.numeric(sub(pattern, "\\2", rows)), sub(pattern, "\\3", rows)))
}

google_pprof <- function(program, file) {
  pprof_table(output_of(c("google-pprof", "--text", program, file$path)))
}

r_program <- function() {
  file.path(output_of(c("Rscript", "-e", "cat(R.home())")), "bin", "exec", "R")
}
