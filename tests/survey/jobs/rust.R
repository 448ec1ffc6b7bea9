packages <- "heck"

job <- function() {
  words <- paste0("someLongName", 1:1e6, "InCamelCase")
  tail(heck::to_title_case(heck::to_kebab_case(heck::to_snek_case(words))))
}
