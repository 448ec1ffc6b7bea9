#' Draw a flame graph
#'
#' Each box is a function, as wide as its time and on top of its caller. R code is blue, and native
#' code orange.
#'
#' @param x A profile.
#' @param y Not used.
#' @param min_percent Boxes with less of the time are left out.
#' @inheritParams print.mixprof_profile
#' @return The boxes, invisibly: a data frame of `name`, `kind`, `depth`, and `from` and `to` in
#'   the metric's unit.
#' @examples
#' plot(mixprof(lm(mpg ~ ., mtcars), min_time = 0.3))
#' @export
plot.mixprof_profile <- function(x, y, min_percent = 0.5, ...) {
  check_number(min_percent, "min_percent", 0, 100)
  options <- list(format = "tsv", min_percent = min_percent, ...)
  tree <- parse_table(run_command("tree", list(x), options))
  if (nrow(tree) == 0) fail("this profile has no samples to draw; see `min_time` in ?mixprof")
  boxes <- lay_out(tree)
  colours <- c(r = "#79B4EE", builtin = "#CDE7FB", native = "#F4A24A", runtime = "#B4B4B4")
  old <- graphics::par(mar = c(4, 1, 2, 1))
  on.exit(graphics::par(old))
  graphics::plot.new()
  graphics::plot.window(c(0, max(boxes$to)), c(0, max(boxes$depth + 1, 12)), xaxs = "i", yaxs = "i")
  graphics::rect(boxes$from, boxes$depth, boxes$to, boxes$depth + 1, col = colours[boxes$kind],
                 border = "white")
  label_boxes(boxes)
  graphics::axis(1)
  metric <- c(options$metric, "cpu")[1]
  graphics::title(xlab = switch(metric, cpu = , wall = "Seconds", allocs = "Allocations", "Bytes"))
  graphics::legend("bottom", c("R", "builtin", "native", "runtime"), fill = colours, border = NA,
                   horiz = TRUE, bty = "n", inset = 1, xpd = TRUE, cex = 0.85)
  invisible(boxes)
}

# The tree lists parents before their children.
lay_out <- function(tree) {
  from <- numeric(nrow(tree))
  free <- 0
  for (i in seq_along(from)) {
    level <- tree$depth[i] + 1
    from[i] <- free[level]
    free[level + 0:1] <- c(from[i] + tree$total[i], from[i])
  }
  data.frame(name = tree$name, kind = tree$kind, depth = tree$depth, from = from,
             to = from + tree$total, stringsAsFactors = FALSE)
}

label_boxes <- function(boxes) {
  size <- min(0.8, 0.6 / graphics::strheight("M"))
  margin <- graphics::strwidth("n", cex = size) / 2
  room <- boxes$to - boxes$from - 2 * margin
  share <- room / graphics::strwidth(boxes$name, cex = size)
  kept <- floor(nchar(boxes$name) * share) - 2
  labels <- ifelse(share >= 1, boxes$name, paste0(substr(boxes$name, 1, kept), ".."))
  is_shown <- share >= 1 | kept >= 2
  if (any(is_shown)) {
    graphics::text(boxes$from[is_shown] + margin, boxes$depth[is_shown] + 0.5, labels[is_shown],
                   adj = c(0, 0.5), cex = size)
  }
}
