# Simulates evaluate_people.tsv, and writes what R finds in it to evaluate_values.tsv and
# evaluate_p_adjust.tsv. Run it in this folder: Rscript evaluate.R
suppressMessages({library(survival); library(pROC)})
set.seed(7)

n <- 600
genetic <- rnorm(n)
people <- data.frame(
  age = round(rnorm(n, 55, 8)), sex = sample(c("F", "M"), n, TRUE),
  centre = sample(c("east", "north", "west"), n, TRUE),
  strong = round(genetic + rnorm(n, sd = 0.7), 3),
  tied = round(genetic + rnorm(n)),
  gappy = ifelse(runif(n) < 0.1, NA, round(genetic + rnorm(n, sd = 1.5), 2)),
  reversed = ifelse(runif(n) < 0.03, NA, round(-genetic + rnorm(n, sd = 2), 1))
)
risk <- 0.8 * genetic + 0.05 * (people$age - 55) + 0.4 * (people$sex == "M")
people$case <- ifelse(runif(n) < 0.02, NA, rbinom(n, 1, plogis(risk - 1)))
people$height <- ifelse(runif(n) < 0.02, NA, round(170 + 4 * risk + rnorm(n, sd = 6), 1))
ends <- cbind(runif(n, 5, 25), rexp(n, 0.03 * exp(risk)), rexp(n, 0.015))
people$time <- ceiling(apply(ends, 1, min))
people$status <- apply(ends, 1, which.min) - 1
write.table(people, "evaluate_people.tsv", sep = "\t", quote = FALSE, row.names = FALSE)
scores <- c("strong", "tied", "gappy", "reversed")
tight <- list(epsilon = 1e-13, maxit = 50)

rows <- list()
keep <- function(analysis, outcome, metric, estimate, limits = c(NA, NA), p = NA, n = nrow(d),
                 model_ref = NA) {
  rows[[length(rows) + 1]] <<- data.frame(
    analysis, outcome, stratum, model, model_ref, metric, estimate = as.numeric(estimate),
    lower = limits[1], upper = limits[2], p_value = p, n)
}
having <- function(...) part[complete.cases(part[c(...)]), ]
curve <- function(case, risk) roc(case, risk, levels = 0:1, direction = "<")
area <- function(fit) as.numeric(auc(curve(fit$y, round(fit$linear.predictors, 10))))
ratio_test <- function(base, full) {
  pchisq(2 * as.numeric(logLik(full) - logLik(base)), 1, lower.tail = FALSE)
}
# glm's standard errors are those of the step before its last, so it starts again from its answer.
logistic <- function(terms) {
  fit <- function(...) glm(reformulate(terms, "case"), binomial, d, control = tight, ...)
  fit(start = coef(fit()))
}
linear <- function(terms) lm(reformulate(terms, "height"), d)
expanded <- function() finegray(Surv(time, factor(status, 0:2)) ~ ., d, etype = "1",
                                na.action = na.pass)
fine_gray <- function(terms) {
  coxph(reformulate(terms, "Surv(fgstart, fgstop, fgstatus)"), expanded(), weights = fgwt,
        robust = FALSE, eps = 1e-11)
}
effect <- function(analysis, outcome, metric, fit, ...) {
  last <- length(coef(fit))
  is_linear <- class(fit)[1] == "lm"
  limits <- if (is_linear) confint(fit)[last, ] else exp(confint.default(fit)[last, ])
  table <- summary(fit)$coefficients
  keep(analysis, outcome, metric, if (is_linear) coef(fit)[last] else exp(coef(fit)[last]),
       limits, table[last, ncol(table)], ...)
}

for (stratum in c("all", "F", "M")) for (model in scores) {
  part <- if (stratum == "all") people else people[people$sex == stratum, ]
  part$x <- part[[model]]
  covariates <- c("age", if (stratum == "all") "sex", "centre")

  d <- having("case", "x")
  keep("performance", "case", "auc", auc(curve(d$case, d$x)), ci.auc(curve(d$case, d$x))[-2])
  keep("performance", "case", "r_squared", cor(d$case, d$x)^2, p = cor.test(d$case, d$x)$p.value)
  fit <- logistic("x")
  keep("performance", "case", "r2_nagelkerke",
       expm1((fit$deviance - fit$null.deviance) / nrow(d)) / expm1(-fit$null.deviance / nrow(d)),
       p = ratio_test(logistic("1"), fit))
  effect("association", "case", "odds_ratio", logistic(c(covariates, "scale(x)")))
  base <- logistic(covariates)
  full <- logistic(c(covariates, "x"))
  keep("incremental", "case", "base_auc", area(base))
  keep("incremental", "case", "full_auc", area(full))
  keep("incremental", "case", "delta_auc", area(full) - area(base), p = ratio_test(base, full),
       model_ref = "base")
  d$top <- d$x > quantile(d$x, 0.9)
  keep("stratification", "case", "risk_top_10", mean(d$case[d$top]), n = sum(d$top),
       prop.test(sum(d$case[d$top]), sum(d$top), correct = FALSE)$conf.int)
  effect("stratification", "case", "odds_ratio_top_10", logistic(c(covariates, "top")),
         n = sum(d$top))

  d <- having("height", "x")
  keep("performance", "height", "r_squared", cor(d$height, d$x)^2,
       p = cor.test(d$height, d$x)$p.value)
  effect("association", "height", "beta", linear(c(covariates, "scale(x)")))
  base <- linear(covariates)
  full <- linear(c(covariates, "x"))
  keep("incremental", "height", "delta_r_squared",
       summary(full)$r.squared - summary(base)$r.squared, p = ratio_test(base, full),
       model_ref = "base")
  top <- d$x > quantile(d$x, 0.9)
  keep("stratification", "height", "mean_top_10", mean(d$height[top]),
       t.test(d$height[top])$conf.int, n = sum(top))

  d <- having("x")
  d$z <- as.numeric(scale(d$x))
  keep("performance", "status", "concordance",
       concordance(Surv(fgstart, fgstop, fgstatus) ~ x, expanded(), weights = fgwt,
                   reverse = TRUE)$concordance)
  full <- fine_gray(c(covariates, "z"))
  effect("association", "status", "hazard_ratio", full)
  base <- fine_gray(covariates)
  keep("incremental", "status", "delta_concordance",
       full$concordance[["concordance"]] - base$concordance[["concordance"]],
       p = ratio_test(base, full), model_ref = "base")
  top <- d$x > quantile(d$x, 0.9)
  keep("stratification", "status", "risk_top_10", n = sum(top),
       summary(survfit(Surv(time, factor(status, 0:2)) ~ 1, d[top, ]), times = 6)$pstate[2])

  if (model == "gappy") next
  d <- having("case", "x", "gappy")
  test <- roc.test(curve(d$case, d$x), curve(d$case, d$gappy), method = "delong", paired = TRUE)
  keep("compare", "case", "delta_auc", -diff(test$estimate), test$conf.int, test$p.value,
       model_ref = "gappy")
  base <- logistic("gappy")
  full <- logistic(c("gappy", "x"))
  keep("redundancy", "case", "delta_auc", area(full) - area(base), p = ratio_test(base, full),
       model_ref = "gappy")
  test <- cor.test(d$x, d$gappy)
  if (model == "reversed") keep("redundancy", "case", "correlation", test$estimate, test$conf.int,
                                model_ref = "gappy")
  d <- having("height", "x", "gappy")
  keep("compare", "height", "delta_r_squared", cor(d$height, d$x)^2 - cor(d$height, d$gappy)^2,
       model_ref = "gappy")
}
write.table(do.call(rbind, rows), "evaluate_values.tsv", sep = "\t", quote = FALSE,
            row.names = FALSE)

p <- c(0.0004, 0.011, NA, 0.011, 0.02, 0.031, 0.048, NA, 0.2, 0.65, 1, 1e-12)
write.table(data.frame(p, sapply(p.adjust.methods, p.adjust, p = p)), "evaluate_p_adjust.tsv",
            sep = "\t", quote = FALSE, row.names = FALSE)
