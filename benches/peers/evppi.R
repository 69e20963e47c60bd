# Times mgcv on the same six regressions as the `compare` program, with cubic regression splines.
# Prints the median seconds of five runs, and the sum of the six values.
#
# Rscript evppi.R chemotherapy.csv

suppressMessages(library(mgcv))
draws <- read.csv(commandArgs(trailingOnly = TRUE)[1])
draws$gain <- draws$net_benefit_novel - draws$net_benefit_standard

value <- function(formula) {
  expected <- fitted(gam(formula, data = draws))
  mean(pmax(expected, 0)) - max(mean(expected), 0)
}

seconds <- c()
for (run in 1:5) {
  seconds[run] <- system.time({
    draws$few <- rbinom(nrow(draws), 100, draws$p_side_effects_t2)
    draws$many <- rbinom(nrow(draws), 1000, draws$p_side_effects_t2)
    values <- sapply(list(
      gain ~ s(p_side_effects_t1, bs = "cr"),
      gain ~ s(p_side_effects_t2, bs = "cr"),
      gain ~ s(logor_side_effects, bs = "cr"),
      gain ~ te(p_side_effects_t1, p_side_effects_t2, bs = "cr"),
      gain ~ s(few, bs = "cr"),
      gain ~ s(many, bs = "cr")
    ), value)
  })[["elapsed"]]
}
cat(median(seconds), sum(values), "\n")
