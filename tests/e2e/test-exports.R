run <- record("--memory", "awkward.R")
rows <- report(run)
awkward <- 'say "hé" \\ there'

exported <- function(format, ...) {
  path <- tempfile()
  output_of(c(mixprof_path, "export", run$path, "--format", format, "-o", path, ...))
  path
}

test_that("go tool pprof reads every metric, with lines, inlining and labels", {
  path <- exported("pprof")
  pprof <- function(...) lines_of(output_of(c("go", "tool", "pprof", ..., path)))
  top <- function(...) pprof("-top", "-nodefraction=0", ...)
  total_of <- function(lines) {
    as.numeric(sub(".* of (\\d+)\\D* total", "\\1", grep("^Showing", lines, value = TRUE)))
  }
  for (metric in c("cpu", "wall", "alloc", "allocs", "peak", "leaked", "copied")) {
    ours <- report(run, "--metric", metric)
    unit <- c(seconds = "-unit=ns", bytes = "-unit=B", count = "-unit=count")[[ours$unit]]
    scale <- if (ours$unit == "seconds") 1e9 else 1
    expect_equal(total_of(top(paste0("-sample_index=", metric), unit)) / scale, ours$total,
                 tolerance = 1e-5, label = metric)
  }
  lines <- top("-unit=ns")
  row <- strsplit(trimws(lines[endsWith(lines, awkward)]), "(ns)? +")[[1]]
  expect_equal(as.numeric(row[4]) / 1e9, row_of(rows, awkward)$total, tolerance = 1e-5)
  expect_true(any(endsWith(lines, " inlined (inline)")))
  expect_true(any(grepl(" in_r .*awkward.R:7$", top("-lines"))))
  expect_true(any(grepl("native code$", pprof("-tags"))))
})

test_that("summaryRprof and profvis show native frames", {
  path <- exported("rprof")
  summary <- summaryRprof(path)
  expect_lte(abs(summary$sampling.time - rows$total), summary$sample.interval)
  expect_seconds(summary$by.total['"in_c"', "total.time"], 0.3)
  expect_seconds(summary$by.total['"say\u00a0\'hé\'\u00a0/\u00a0there"', "total.time"], 0.3)
  expect_seconds(summaryRprof(path, lines = "show")$by.total["awkward.R#7", "total.time"], 0.2)
  shown <- profvis::profvis(prof_input = path)$x$message
  expect_seconds(sum(shown$prof$label == "in_c") * shown$interval / 1000, 0.3)
  expect_true("say\u00a0'hé'\u00a0/\u00a0there" %in% shown$prof$label)
  expect_equal(report(list(path = path))$total, summary$sampling.time)
  expect_refusal(mixprof("export", run$path, "--format", "rprof", "--metric", "alloc"), 2, "time")
})

test_that("callgrind_annotate has the same totals", {
  lines <- lines_of(output_of(c("callgrind_annotate", "--inclusive=yes", "--threshold=100",
                                "--auto=no", exported("callgrind"))))
  seconds <- function(text) {
    line <- grep(text, lines, fixed = TRUE, value = TRUE)[1]
    as.numeric(gsub(",", "", sub("^ *([0-9,]+).*", "\\1", line))) / 1e9
  }
  expect_equal(seconds("PROGRAM TOTALS"), rows$total, tolerance = 1e-3)
  expect_equal(seconds(awkward), row_of(rows, awkward)$total, tolerance = 1e-3)
})

test_that("speedscope's schema accepts the export, which has the same totals", {
  check <- "const Ajv = require('ajv'), fs = require('fs');
    const schema = require('speedscope/dist/release/file-format-schema.json');
    const validate = new Ajv({strict: false}).compile(schema);
    validate(JSON.parse(fs.readFileSync(process.argv[1])));
    console.log(JSON.stringify(validate.errors));"
  for (metric in c("alloc", "cpu")) {
    path <- exported("speedscope", "--metric", metric)
    expect_equal(output_of(c("node", "-e", check, path)), "null\n")
  }
  expect_match(output_of(c("node", "-e", check, write_file("empty.json", "{}"))), "required")
  file <- jsonlite::fromJSON(path, simplifyDataFrame = FALSE, simplifyMatrix = FALSE)
  index <- match(awkward, vapply(file$shared$frames, `[[`, "", "name")) - 1
  weights <- unlist(lapply(file$profiles, `[[`, "weights")) / 1e9
  samples <- unlist(lapply(file$profiles, `[[`, "samples"), recursive = FALSE)
  expect_equal(sum(weights), rows$total, tolerance = 1e-5)
  expect_equal(sum(weights[vapply(samples, function(s) index %in% s, TRUE)]),
               row_of(rows, awkward)$total, tolerance = 1e-5)
})

test_that("pprof's command line gives pprof's layouts", {
  pprof <- function(...) output_of(c(mixprof_path, "pprof", ..., "/no/such/program", run$path))
  table <- pprof_table(pprof("--text", "--cum"))
  expect_false(is.unsorted(rev(table$cum)))
  expect_equal(table$cum[["in_c"]] / table$total, row_of(rows, "in_c")$total / rows$total,
               tolerance = 0.01)
  expect_false("in_r" %in% names(pprof_table(pprof("--focus=in_c"))$cum))
  expect_false("in_c" %in% names(pprof_table(pprof("--ignore=in_c"))$cum))
  expect_match(pprof("--text", "--lines"), " in_r /.*awkward.R:7\n")
  expect_match(pprof("--list=^in_r$"), "ROUTINE =+ in_r in .*\n +[.0-9]+ +\\d+ +7: +spin\\(0.2\\)")
  expect_equal(sum(as.numeric(sub(".* ", "", lines_of(pprof("--collapsed"))))), table$total)
  expect_match(pprof("--dot"), "^digraph")
  expect_match(pprof("--svg"), "<svg")
  expect_match(pprof("--callgrind"), "\nevents: ")
  for (format in c("pdf", "ps")) {
    start <- output_of(c("sh", "-c", 'mixprof pprof "$0" "$1" | head -c 4', paste0("--", format),
                         run$path))
    expect_equal(start, c(pdf = "%PDF", ps = "%!PS")[[format]])
  }
  expect_refusal(mixprof("pprof", "--gv", run$path), 2, "--gv; use mixprof view")
  expect_refusal(mixprof("pprof", "--base=x", run$path), 2, "--base; use mixprof diff")
  expect_refusal(mixprof("pprof", "--text", "--dot", run$path), 2, "one kind")
})

test_that("oprofile's commands give its layouts", {
  folder <- new_folder()
  file.copy(file.path(cases, c("awkward.R", "helpers.R", "burn.h")), folder)
  old <- function(...) output_of(c(mixprof_path, ...), wd = folder)
  old("operf", "--callgraph", "Rscript", "awkward.R")
  library <- basename(query(in_folder(folder, "profile.mixprof"), "SELECT path FROM library
    JOIN function ON library.id = function.library WHERE name = 'in_c'")$path)
  expect_match(old("opreport"), paste0("samples\\| +%\\|\n.* \\d+ +[0-9.]+ ", library))
  expect_match(old("opreport", "-l"),
               paste0("symbol name\n.*\\d+ +[0-9.]+ +", library, " +inlined"))
  expect_match(old("opreport", "-l", file.path("src", library)),
               "symbol name\n\\d+ +[0-9.]+ inlined")
  expect_match(old("opannotate", "--source", library), "\n +\\d+ +[0-9.]+ :static inline void")
  expect_refusal(mixprof("opreport", "--callgraph", wd = folder), 2, "use mixprof callers")
  expect_refusal(mixprof("operf", "-e", "CPU_CLK", "true", wd = folder), 125, "-e; .*--rate")
})
