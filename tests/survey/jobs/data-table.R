packages <- "data.table"

job <- function() {
  data.table::setDTthreads(2)
  sales <- data.table::data.table(shop = sample(1e5, 5e6, TRUE), price = runif(5e6),
                                  item = sample(paste0("item", 1:1000), 5e6, TRUE))
  data.table::fwrite(sales, file <- tempfile())
  sales <- data.table::fread(file)
  totals <- sales[, lapply(.SD, median), by = c("shop", "item")] # nolint: object_usage_linter.
  as.data.frame(head(merge(sales, totals, by = c("shop", "item")), 1000))
}
