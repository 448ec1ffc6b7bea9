# Files and text, on every system.

new_folder <- function() {
  folder <- chartr("\\", "/", tempfile())
  dir.create(folder)
  folder
}

write_file <- function(name, lines, folder = new_folder()) {
  path <- file.path(folder, name)
  writeLines(lines, path, useBytes = TRUE)
  path
}

# As execute(), but a failure is an error, and only stdout is returned.
output_of <- function(command, ...) {
  result <- execute(command, ...)
  if (result$status != 0) stop(paste(command, collapse = " "), " failed:\n", result$stderr)
  result$stdout
}

lines_of <- function(text) strsplit(text, "\n", fixed = TRUE)[[1]]

# A summary without its line breaks.
unwrap <- function(text) gsub("\\s+", " ", text)

mixprof <- function(..., wd = cases, env = NULL) execute(c(mixprof_path, ...), wd = wd, env = env)
