# Counted calls, as mixprof and as callgrind have them.

build_counted <- function(compiler = "c++", flags = "-O2", name = "counted.so") {
  path <- file.path(new_folder(), name)
  headers <- strsplit(trimws(output_of(c("R", "CMD", "config", "--cppflags"))), " ")[[1]]
  c(compiler, headers, "-g", "-fPIC", "-shared", "-pthread", flags, "-o", path, "counted.cpp")
}

counted_library <- local({
  path <- NULL
  function() {
    if (is.null(path)) {
      command <- build_counted()
      output_of(command)
      path <<- command[length(command) - 1]
    }
    path
  }
})

count_in <- function(code, ..., pattern = "counted") {
  script <- write_file("counts.R", c(sprintf("dyn.load('%s')", counted_library()), code))
  record("--count", pattern, ..., script)
}

calls_of <- function(run, names, ...) {
  rows <- report(run, ...)$rows
  rows <- rows[rows$kind == "native", ]
  rows$calls[match(names, rows$name)]
}

pairs_of <- function(run, ...) {
  jsonlite::fromJSON(output_of(c(mixprof_path, "callers", run$path, "--format", "json", ...)))$rows
}

# The calls of each symbol of each library, from a file that is written without compression. A
# callee's library is given only if it is not the caller's.
callgrind_calls <- function(path) {
  lines <- grep("^(c?ob|cfn|calls)=", readLines(path), value = TRUE)
  field <- sub("=.*", "", lines)
  value <- sub("^[a-z]+=", "", lines)
  latest <- function(name) cummax(ifelse(field == name, seq_along(lines), 1))
  at <- which(field == "calls")
  is_far <- latest("cob")[at] > c(1, at[-length(at)])
  library <- value[ifelse(is_far, latest("cob")[at], latest("ob")[at])]
  calls <- data.frame(library = basename(library), symbol = value[latest("cfn")[at]],
                      count = as.numeric(sub(" .*", "", value[at])))
  aggregate(count ~ library + symbol, calls, sum)
}

symbol_addresses <- function(library) {
  fields <- strsplit(lines_of(output_of(c("nm", "--defined-only", library))), " ")
  stats::setNames(strtoi(vapply(fields, `[`, "", 1), 16), vapply(fields, `[`, "", 3))
}
