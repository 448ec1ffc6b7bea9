profile <- mixprof(spin(0.1))

test_that("the page goes to the viewer pane, from the temporary folder", {
  shown <- NULL
  old <- options(viewer = function(path) shown <<- path)
  on.exit(options(old))
  path <- view_profile(profile, open = TRUE)
  expect_equal(shown, normalizePath(path))
  expect_equal(normalizePath(dirname(path)), normalizePath(tempdir()))
  expect_match(readLines(path), "block-samples", all = FALSE)
  expect_match(readLines(view_profile(profile, before = profile)), '"block-diff"', all = FALSE)
  expect_error(view_profile(profile, metric = "colour"), "cpu")
})
