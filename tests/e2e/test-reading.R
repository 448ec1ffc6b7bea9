odd <- "odd;\n\t\"\u001b[31m\u00e9"
script <- write_file("shape.R", c(
  sprintf("source('%s/helpers.R')", cases),
  "leaf <- function() spin(0.2)",
  "recurse <- function(n) if (n == 0) leaf() else recurse(n - 1)",
  "left <- function() recurse(5)",
  "right <- function() { leaf(); invisible(stats::dist(matrix(0, 1500, 100))) }",
  sprintf("`%s` <- function() spin(0.1)", odd),
  sprintf("left(); right(); `%s`()", odd)
))
run <- record(script)
all <- report(run)

test_that("JSON has the documented fields", {
  expect_equal(all[c("version", "by", "metric", "unit")],
               list(version = 1, by = "function", metric = "cpu", unit = "seconds"))
  expect_equal(as.list(row_of(all, "leaf")[c("kind", "file", "line", "calls")]),
               list(kind = "r", file = "shape.R", line = 2, calls = NA))
  expect_equal(as.list(row_of(all, "dist")[c("full_name", "package")]),
               list(full_name = "stats::dist", package = "stats"))
  expect_equal(as.list(row_of(all, "Cdist")[c("kind", "package", "library")]),
               list(kind = "native", package = "stats", library = "stats.so"))
})

test_that("every grouping and format adds up to what the file holds", {
  total <- query(run, "SELECT sum(weight_ns) / 1e9 AS s FROM sample WHERE clock < 3")$s
  for (by in c("function", "line", "library", "package", "category", "thread", "process")) {
    rows <- report(run, "--by", by)
    expect_equal(c(rows$total, sum(rows$rows$self)), c(total, total), tolerance = 1e-4, label = by)
    tsv <- read.delim(text = mixprof("report", run$path, "--by", by, "--format", "tsv")$stdout,
                      quote = "")
    expect_equal(tsv[c("self", "total", "samples")], rows$rows[c("self", "total", "samples")])
  }
  expect_equal(sum(stacks(run)$seconds), total, tolerance = 1e-4)
  expect_equal(sum(stacks(run, "--raw")$seconds), total, tolerance = 1e-3)
})

test_that("a recursion counts once", {
  expect_equal(row_of(all, "recurse")$total, time_in(stacks(run), "recurse"), tolerance = 1e-4)
  expect_seconds(row_of(all, "recurse")$total, 0.2)
})

test_that("--focus rescales, and says how much it kept", {
  kept <- report(run, "--focus", "^left$")
  expect_equal(kept$total, row_of(all, "left")$total)
  expect_equal(kept$kept, kept$total / all$total, tolerance = 1e-4)
  text <- mixprof("report", run$path, "--focus", "^left$")$stdout
  expect_match(text, "100.0% +left")
  expect_match(text, sprintf("keeps .* \\(%.1f%%\\)", 100 * kept$kept))
})

test_that("the other selections do what they say", {
  expect_equal(report(run, "--ignore", "^leaf$")$total, all$total - row_of(all, "leaf")$total,
               tolerance = 1e-4)
  hidden <- report(run, "--hide", "recurse")
  expect_equal(hidden$total, all$total)
  expect_false("recurse" %in% hidden$rows$name)
  expect_equal(unique(report(run, "--package", "stats")$rows$package), "stats")
  expect_equal(unique(report(run, "--library", "stats")$rows$library), "stats.so")
  expect_equal(report(run, "--to", "0.4")$total + report(run, "--from", "0.4")$total, all$total,
               tolerance = 1e-4)
  expect_equal(report(run, "--focus", odd)$total, row_of(all, odd)$total)
  expect_match(mixprof("report", run$path, "--focus", "nowhere")$stderr, "matches no function")
})

test_that("a name stays text", {
  for (command in list("summary", "report", c("report", "--format", "tsv"),
                       c("report", "--by", "line"), c("export", "--format", "folded"))) {
    expect_false(grepl("\033", mixprof(command, run$path)$stdout))
  }
  expect_match(mixprof("report", run$path, "-n", "0")$stdout, "odd;\\x0a\\x09\"\\x1b[31m\u00e9",
               fixed = TRUE)
  expect_gt(time_in(stacks(run), "odd___\"_[31m\u00e9 > spin"), 0)
})

test_that("a profile reads the same without its sources, and when it is read-only", {
  before <- mixprof("report", run$path, "--by", "line")$stdout
  expect_match(before, "while (cpu() < until)|spin\\(0.2\\)")
  copy <- file.path(new_folder(), "copy")
  file.copy(run$path, copy)
  Sys.chmod(copy, "0400")
  unlink(script)
  expect_equal(mixprof("report", copy, "--by", "line")$stdout, before)
})

test_that("a closed pipe ends a report quietly, and a full disk does not", {
  command <- paste(mixprof_path, "export --raw --format folded", run$path)
  expect_equal(execute(c("sh", "-c", paste(command, "| head -c 1")))$stderr, "")
  expect_refusal(execute(c("sh", "-c", paste(command, "> /dev/full"))), 1, "No space left")
})

test_that("every view fits a narrow terminal, and no name or line escapes", {
  views <- list("summary", "report", c("annotate", "-n", "0"), c("tree", "--raw"), "callers",
                c("tree", "--bottom-up"), c("report", "--by", "line"))
  for (view in views) {
    lines <- lines_of(mixprof(view, run$path, env = c(COLUMNS = "60"))$stdout)
    expect_gt(length(lines), 5)
    pathless <- lines[!grepl(run$path, lines, fixed = TRUE)]
    expect_lte(max(nchar(pathless, "width")), 60, label = toString(view))
    expect_false(any(grepl("[[:cntrl:]]", lines)))
  }
})

test_that("the graph is drawn with names as they are, or left as DOT without Graphviz", {
  hostile <- record("-e", "source('helpers.R'); `a\"];b->c[&lt;\\\\N` <- function() spin(0.2)",
                    "-e", "`a\"];b->c[&lt;\\\\N`()")
  folder <- new_folder()
  for (format in c("svg", "pdf", "png")) {
    expect_equal(mixprof("graph", hostile$path, "-o", paste0("g.", format), wd = folder)$status, 0)
  }
  expect_true(any(grepl(">a&quot;];b&#45;&gt;c[&amp;lt;\\N</text>", fixed = TRUE,
                        readLines(file.path(folder, "g.svg")))))
  expect_equal(readChar(file.path(folder, "g.pdf"), 4), "%PDF")
  bare <- mixprof("graph", hostile$path, "-o", "h.svg", wd = folder, env = c(PATH = folder))
  expect_match(bare$stderr, "wrote h.dot, since .*Graphviz")
  expect_equal(readLines(file.path(folder, "h.dot")),
               lines_of(mixprof("graph", hostile$path)$stdout))
  expect_refusal(mixprof("graph", hostile$path, "-o", "g.jpg"), 2, "must end in")
})

test_that("names can be given as they are printed, and a near miss is suggested", {
  frames <- record("-e", paste("d <- data.frame(a = 1:100); m <- matrix(1, 500, 500);",
                               "for (i in 1:5000) d[1, , drop = FALSE]; for (i in 1:20) m %*% m"))
  for (name in c("[.data.frame", "%*%")) {
    expect_equal(report(frames, "--focus", name)$total, row_of(report(frames), name)$total)
  }
  expect_match(mixprof("annotate", run$path, "--function", "Recurce")$stderr, "nearest: recurse")
  expect_match(mixprof("tree", run$path, "--mine=nothing")$stderr, "no package")
})

test_that("view opens its page where there is a browser, and otherwise says where it is", {
  folder <- new_folder()
  page <- file.path(folder, "profile.html")
  opened <- file.path(folder, "opened")
  output_of(c("mkfifo", opened))
  Sys.chmod(write_file("xdg-open", c("#!/bin/sh", 'echo "$1" >opened'), folder), "755")
  desktop <- c(PATH = paste(folder, Sys.getenv("PATH"), sep = ":"), DISPLAY = ":99")
  view <- function(...) mixprof("view", run$path, wd = folder, env = c(...))
  for (env in list(NULL, c(desktop, SSH_CONNECTION = "1"))) {
    expect_match(view(env)$stderr, paste0("wrote ", page, "; open it"), fixed = TRUE)
  }
  for (env in list(desktop, c(BROWSER = file.path(folder, "xdg-open"), SSH_TTY = "1"))) {
    viewed <- view(env) # expect_match() would run it twice
    expect_match(viewed$stderr, "opening")
    expect_equal(output_of(c("timeout", "60", "cat", opened)), paste0(page, "\n"))
  }
  writeLines("<p>My report", page)
  expect_refusal(view(), 1, "will not replace profile.html")
  expect_equal(readLines(page), "<p>My report")
  expect_refusal(mixprof("view", run$path, "-o", run$path), 1, "it is a profile")
  expect_refusal(mixprof("view", run$path, "-o", "/no/such.html"), 1, "cannot write")
})
