packages <- "stringi"

job <- function() {
  text <- stringi::stri_rand_lipsum(8000)
  words <- unlist(stringi::stri_extract_all_words(text))
  words <- stringi::stri_replace_all_regex(stringi::stri_trans_totitle(words), "[aeiou]+", "é")
  rle(stringi::stri_sort(words, locale = "fr"))
}
