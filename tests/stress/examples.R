# Usage: Rscript examples.R PACKAGE. Runs a random part of its examples: all, at scale 1.
source("../stress/setup.R")
package <- commandArgs(TRUE)
suppressPackageStartupMessages(library(package, character.only = TRUE))
pages <- tools::Rd_db(package)
pages <- pages[sort(sample(length(pages), scaled(length(pages))))]
setwd(tempdir())
grDevices::pdf(NULL)

# Such examples run too, but what they print changes from run to run.
unsteady <- paste0("[sS]ys(tem)?[.](time|Date)|[pP]roc[.]time|timetaken|verbose|gc\\(|[tT]hreads|",
                   "tempfile|dir\\(tempdir")

run_example <- function(page) {
  file <- tempfile()
  tools::Rd2ex(page, file, commentDonttest = TRUE)
  if (!file.exists(file)) return(NULL)
  set.seed(1)
  output <- capture.output(ending <- tryCatch(
    suppressMessages(suppressWarnings(source(file, local = new.env(), print.eval = TRUE))),
    error = function(e) "failed"
  ))
  if (any(grepl(unsteady, readLines(file)))) output <- NULL
  c(gsub("0x[0-9a-f]+", "0x", output, useBytes = TRUE), identical(ending, "failed"))
}

for (name in names(pages)) writeLines(c(name, iconv(run_example(pages[[name]]), sub = "?")))
print(work())
