packages <- "lme4"

job <- function() {
  d <- data.frame(x = rnorm(20000), school = gl(200, 100), year = gl(20, 1, 20000))
  d$y <- rbinom(20000, 1, plogis(d$x + rnorm(200)[d$school] + rnorm(20)[d$year]))
  lme4::fixef(lme4::glmer(y ~ x + (1 | school) + (1 | year), d, binomial))
}
