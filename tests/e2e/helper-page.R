# Everything that a page holds, as one text: its markup, and each block unpacked.
page_contents <- function(path) {
  html <- paste(readLines(path, encoding = "UTF-8"), collapse = "\n")
  blocks <- regmatches(html, gregexpr('id="block-[^"]*">[^<]*', html))[[1]]
  stopifnot(length(blocks) > 0)
  unpacked <- vapply(sub("^[^>]*>", "", blocks), function(block) {
    connection <- gzcon(rawConnection(jsonlite::base64_dec(block)))
    on.exit(close(connection))
    rawToChar(readBin(connection, "raw", 1e8))
  }, "")
  paste(c(gsub('id="block-[^"]*">[^<]*', "", html), unpacked), collapse = "\n")
}

# Runs a command that writes a page. The result is that of execute(), with the page's contents.
make_page <- function(...) {
  path <- file.path(new_folder(), "page.html")
  result <- mixprof(..., "-o", path)
  if (result$status != 0) stop(result$stderr)
  c(result, contents = page_contents(path))
}

# A copy of a profile, changed by SQL.
changed_profile <- function(path, sql) {
  copy <- file.path(new_folder(), "p.mixprof")
  file.copy(path, copy, copy.mode = FALSE)
  output_of(c("sqlite3", copy, sql))
  copy
}

# expect_match() takes minutes over a text of megabytes.
expect_holds <- function(page, text) {
  testthat::expect_true(grepl(text, page$contents, fixed = TRUE), label = paste("holding", text))
}

expect_lacks <- function(page, text) {
  testthat::expect_false(grepl(text, page$contents, fixed = TRUE), label = paste("holding", text))
}
