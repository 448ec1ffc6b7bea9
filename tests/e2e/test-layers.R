# The lint of the source's layout must refuse each kind of breach.

check_layers <- function(path, line) {
  folder <- new_folder()
  dir.create(file.path(folder, dirname(path)), recursive = TRUE)
  write_file(path, line, folder)
  execute(c(normalizePath("../../tools/check-layers"), folder))
}

test_that("a breach of the layers is refused, with its place", {
  breaches <- list(
    c("profile/a.c", '#include "report/rows.h"', "profile comes before report"),
    c("report/a.c", '#include "os/posix/clock.h"', "includes a variant"),
    c("decode/a.c", "#include <elf.h>", "not portable"),
    c("debuginfo/libdw/a.c", "#ifdef _WIN32", "a conditional"),
    c("cli/record/a.c", 'open("/proc/self/exe");', "only Linux"),
    c("other/a.c", "int a;", "no layer")
  )
  for (breach in breaches) {
    result <- check_layers(breach[1], breach[2])
    expect_equal(result$status, 1)
    expect_match(result$stdout, paste0(breach[1], ":1: .*", breach[3]))
  }
  expect_equal(check_layers("os/linux/a.c", c("#include <elf.h>", "#if A"))$status, 0)
})
