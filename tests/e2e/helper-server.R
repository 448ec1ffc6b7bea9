# Starts tests/cases/slow-server.mjs, and returns it with the variables that name it to debuginfod's
# client.
start_server <- function(manner, scope = parent.frame()) {
  process <- processx::process$new("node", c("slow-server.mjs", manner), wd = cases, stdout = "|")
  withr::defer(process$kill(), scope)
  list(process = process, env = c(DEBUGINFOD_URLS = paste0("http://127.0.0.1:", next_line(process)),
                                  DEBUGINFOD_CACHE_PATH = new_folder()))
}
