packages <- "mgcv"

job <- function() {
  d <- mgcv::gamSim(1, 20000, "poisson", 0.1, verbose = FALSE)
  coef(mgcv::gam(y ~ s(x0) + s(x1) + te(x2, x3), poisson, d, method = "REML"))
}
