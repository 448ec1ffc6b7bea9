profile <- mixprof(spin(0.1))

test_that("the page goes to the viewer pane, from the temporary folder", {
  shown <- NULL
  old <- options(viewer = function(path) shown <<- path)
  on.exit(options(old))
  path <- view_profile(profile, open = TRUE)
  expect_equal(shown, normalizePath(path))
  expect_equal(dirname(path), tempdir())
  expect_match(readLines(path), "block-samples", all = FALSE)
  expect_match(readLines(view_profile(profile, before = profile)), '"block-diff"', all = FALSE)
  expect_error(view_profile(profile, metric = "colour"), "cpu")
})

test_that("a profile embeds as its page in HTML, and as its summary elsewhere", {
  source <- tempfile(fileext = ".Rmd")
  writeLines(c("---", "title: A report", "---", "```{r, out.height = 640}", "profile", "```"),
             source)
  render <- function(format) readLines(rmarkdown::render(source, format, quiet = TRUE))
  html <- paste(render(rmarkdown::html_document(theme = NULL, mathjax = NULL)), collapse = "\n")
  expect_match(html, '<iframe [^>]*height="640"')
  frame <- sub('".*', "", sub('.*srcdoc="', "", html))
  entities <- c("&#10;" = "\n", "&#34;" = '"', "&quot;" = '"', "&#39;" = "'", "&#60;" = "<",
                "&lt;" = "<", "&#62;" = ">", "&gt;" = ">", "&#96;" = "`", "&#38;" = "&",
                "&amp;" = "&")
  for (entity in names(entities)) frame <- gsub(entity, entities[entity], frame, fixed = TRUE)
  expect_identical(frame, paste(readLines(view_profile(profile)), collapse = "\n"))
  expect_match(render("md_document"), "s elapsed", all = FALSE)
})

test_that("view_profile() in a chunk embeds its page, unless it is given a path", {
  source <- tempfile(fileext = ".Rmd")
  page <- tempfile(fileext = ".html")
  writeLines(c("---", "title: A report", "---", "```{r}", "view_profile(profile, before = profile)",
               "view_profile(profile, path = page)", "```"), source)
  format <- rmarkdown::html_document(theme = NULL, mathjax = NULL)
  html <- readLines(rmarkdown::render(source, format, quiet = TRUE))
  expect_length(grep("<iframe ", html), 1)
  expect_match(html, "block-diff", all = FALSE)
  expect_true(file.exists(page))
})
