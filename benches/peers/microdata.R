# Rscript microdata.R survey|lme4 UNITS.csv: the seconds that R takes on a table of units, and a sum of
# its answers. Reading the table is not timed.
arguments <- commandArgs(TRUE)
suppressMessages(library(arguments[1], character.only = TRUE))
units <- read.csv(arguments[2])

jobs <- list(
  survey = function() {
    design <- svydesign(~cluster, strata = ~stratum, weights = ~weight, data = units, check.strata = FALSE)
    sum(SE(svyby(~y, ~area, design, svymean)))
  },
  lme4 = function() {
    fit <- lmer(y ~ x + (1 | area), units, control = lmerControl(calc.derivs = FALSE))
    sum(coef(fit)$area[, 1])
  }
)
spent <- system.time(answer <- jobs[[arguments[1]]]())
cat(sprintf("%.3f %.12g\n", spent[["elapsed"]], answer))
