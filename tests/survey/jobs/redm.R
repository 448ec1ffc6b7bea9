packages <- "rEDM"

job <- function() {
  x <- Reduce(function(x, i) 3.8 * x * (1 - x), 1:5999, 0.4, accumulate = TRUE)
  series <- data.frame(time = 1:6000, x = x + rnorm(6000, sd = 0.01))
  rEDM::SMap(dataFrame = series, lib = "1 3000", pred = "3001 5990", E = 3, theta = 3,
             columns = "x", target = "x")$predictions
}
