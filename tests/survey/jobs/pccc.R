packages <- "pccc"

job <- function() {
  codes <- sprintf("%s%03d", sample(LETTERS, 3e5, TRUE), sample(0:999, 3e5, TRUE))
  patients <- data.frame(id = 1:30000, dx = matrix(codes, ncol = 10))
  pccc::ccc(patients, id = "id", dx_cols = paste0("dx.", 1:10), icdv = 10)
}
