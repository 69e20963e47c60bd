# Writes tests/data/microdata.json: simulated records, and what R's survey and lme4 make of them.
# Run from the crate's folder: Rscript scripts/microdata_answers.R
suppressMessages({ library(survey); library(lme4); library(jsonlite) })
set.seed(1)

# Four strata, whose clusters' labels repeat. The last has one cluster. Areas cut across both.
frame <- data.frame(stratum = rep(1:4, c(5, 3, 4, 1)), cluster = c(1:5, 1:3, 1:4, 1))
frame$cluster_population <- sample(7:12, nrow(frame), TRUE)
units <- frame[sample(rep(seq_len(nrow(frame)), sample(3:7, nrow(frame), TRUE))), ]
count <- nrow(units)
units$stratum_population <- c(40, 50, 45, 30)[units$stratum]
units$area <- sample(letters[1:6], count, TRUE, c(6, 5, 4, 3, 2, 1))
units$weight <- round(runif(count, 5, 30), 1)
units$x <- round(rnorm(count, 10, 3), 2)
units$kind <- sample(c("p", "q", "r"), count, TRUE)
effect <- rnorm(6, 0, 3)[match(units$area, letters)]
units$y <- round(5 + units$x + 2 * (units$kind == "q") + effect + rnorm(count, 0, 2), 2)
units$y[c(4, 17, 30)] <- NA
units$id <- seq_len(count)

direct <- function(rule, ...) {
  options(survey.lonely.psu = rule)
  design <- svydesign(..., data = units, nest = TRUE)
  table <- function(statistic) {
    answer <- svyby(~y, ~area, design, statistic, na.rm = TRUE)
    list(estimates = unname(coef(answer)), errors = unname(SE(answer)))
  }
  list(means = table(svymean), totals = table(svytotal))
}
designs <- list(
  weighted = direct("fail", ids = ~1, weights = ~weight),
  stratified = direct("fail", ids = ~1, strata = ~stratum, fpc = ~stratum_population),
  clustered = direct("adjust", ids = ~cluster, strata = ~stratum, weights = ~weight),
  certain = direct("certainty", ids = ~cluster, strata = ~stratum, weights = ~weight),
  corrected = direct("adjust", ids = ~cluster, strata = ~stratum, weights = ~weight,
                     fpc = ~stratum_population),
  two_stage = direct("adjust", ids = ~ cluster + id, strata = ~stratum,
                     fpc = ~ stratum_population + cluster_population)
)

# The unit-level model, for those areas and one more.
areas <- data.frame(label = letters[1:7], x = round(rnorm(7, 10, 1), 2),
                    q = round(runif(7, 0.2, 0.4), 2), r = round(runif(7, 0.2, 0.4), 2),
                    population = c(30, 200, 25, 60, 15, 10, 8))
seen <- units[!is.na(units$y), ]
fit <- lmer(y ~ x + kind + (1 | area), seen,
            control = lmerControl("bobyqa", optCtrl = list(rhoend = 1e-12)))
variances <- as.data.frame(VarCorr(fit))$vcov
X <- model.matrix(fit)
Z <- outer(seen$area, areas$label, "==") + 0
means <- cbind(1, areas$x, areas$q, areas$r)
sizes <- colSums(Z)

# The best linear predictor of `known + L b + share * u + the mean of the unsampled errors`,
# by dense algebra.
dense <- function(variances, population) {
  V <- variances[1] * tcrossprod(Z) + variances[2] * diag(nrow(X))
  inverse <- solve(V)
  precision <- t(X) %*% inverse %*% X
  beta <- solve(precision, t(X) %*% inverse %*% seen$y)
  residuals <- seen$y - X %*% beta
  share <- 1 - sizes / population
  L <- means - t(Z) %*% X / population
  B <- share * variances[1] * t(Z) %*% inverse
  D <- L - B %*% X
  list(
    estimates = drop(t(Z) %*% seen$y / population + L %*% beta + B %*% residuals),
    errors = share * variances[1] * (share - diag(B %*% Z)) + diag(D %*% solve(precision, t(D))) +
      share * variances[2] / population,
    B = B, V = V, inverse = inverse, squares = drop(t(residuals) %*% inverse %*% residuals),
    log_determinants = c(determinant(V)$modulus + determinant(precision)$modulus)
  )
}

inverse <- dense(variances, Inf)$inverse
parts <- list(inverse %*% tcrossprod(Z), inverse)
information <- outer(1:2, 1:2, Vectorize(function(j, k) sum(parts[[j]] * t(parts[[k]])) / 2))

predictions <- function(population, line = 15) {
  at <- dense(variances, population)
  derivatives <- lapply(1:2, function(j) {
    step <- 1e-5 * (1:2 == j)
    (dense(variances + step, population)$B - dense(variances - step, population)$B) / 2e-5
  })
  g3 <- 0
  for (j in 1:2) for (k in 1:2) {
    g3 <- g3 + solve(information)[j, k] * diag(derivatives[[j]] %*% at$V %*% t(derivatives[[k]]))
  }

  # The chance of being above the line, on a fine grid of the ratio of the standard deviations.
  degrees <- nrow(X) - ncol(X)
  grid <- sapply(exp(seq(-12, 6, 0.05)), function(ratio) {
    own <- dense(c(ratio^2, 1), population)
    prior <- ratio / sqrt(ratio^2 + 1 / mean(sizes[sizes > 0]))
    c(log(prior) - (own$log_determinants + degrees * log(own$squares)) / 2,
      pt((own$estimates - line) / sqrt(own$errors * own$squares / degrees), degrees))
  })
  weights <- exp(grid[1, ] - max(grid[1, ]))
  list(estimates = at$estimates, mse = at$errors + 2 * g3, line = line,
       above = drop(grid[-1, ] %*% weights) / sum(weights))
}

# The pseudo-EBLUP of a finite population is linear in the values, so its error is a quadratic form.
weighted <- local({
  w <- seen$weight
  averaging <- t(Z * w) / pmax(colSums(Z * w), 1)
  of_mean <- variances[1] + variances[2] * rowSums(averaging^2)
  gamma <- variances[1] / of_mean
  equation <- t(w * (X - Z %*% (gamma * averaging) %*% X))
  to_beta <- solve(equation %*% X, equation)
  of_truth <- variances[1] + variances[2] / areas$population
  own <- of_truth / of_mean * averaging
  A <- own + (means - own %*% X) %*% to_beta
  V <- dense(variances, Inf)$V
  errors <- diag(A %*% V %*% t(A)) + of_truth * (1 - 2 * diag(A %*% Z))
  # What estimating the variances adds, as You and Rao give it.
  h <- c(variances[2], -variances[1])
  delta <- rowSums(averaging^2)
  g3 <- (delta > 0) * (delta - 1 / areas$population)^2 / of_mean^3 * drop(h %*% solve(information, h))
  list(estimates = drop(A %*% seen$y), mse = errors + 2 * g3,
       coefficients = unname(drop(to_beta %*% seen$y)),
       coefficient_errors = unname(sqrt(diag(to_beta %*% V %*% t(to_beta)))))
})

write_json(list(
  versions = sapply(c("base", "survey", "lme4"), function(name) format(packageVersion(name)),
                    simplify = FALSE),
  units = as.list(units), designs = designs, areas = as.list(areas),
  lme4 = list(coefficients = unname(fixef(fit)), errors = unname(sqrt(diag(as.matrix(vcov(fit))))),
              variances = variances,
              estimates = drop(means %*% fixef(fit)) + c(ranef(fit)$area[, 1], 0)),
  weighted = weighted, infinite = predictions(Inf), finite = predictions(areas$population)
), "tests/data/microdata.json", digits = NA, auto_unbox = TRUE, na = "null")
