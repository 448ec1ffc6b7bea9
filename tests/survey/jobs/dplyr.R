packages <- "dplyr"

job <- function() {
  sales <- data.frame(shop = sample(5e4, 2e6, TRUE), price = runif(2e6))
  shops <- dplyr::summarise(sales, dplyr::across("price", list(mean = mean, sd = sd)), .by = "shop")
  head(dplyr::arrange(dplyr::left_join(sales, shops, "shop"), dplyr::pick("price_sd")), 1000)
}
