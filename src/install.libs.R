# The executable finds the agent in ../lib/mixprof, as it does after `make install`.
libs <- file.path(R_PACKAGE_DIR, paste0("libs", R_ARCH))
dir.create(libs, recursive = TRUE, showWarnings = FALSE)
own <- c(paste0("mixprof", SHLIB_EXT), Filter(file.exists, "symbols.rds"))
stopifnot(
  file.copy(own, libs, overwrite = TRUE),
  file.copy(file.path("built", c("bin", "lib")), R_PACKAGE_DIR, recursive = TRUE)
)
