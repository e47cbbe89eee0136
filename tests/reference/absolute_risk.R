# Writes absolute_risk.tsv: what riskRegression, survival and glm make of two fixed risks in mgus2,
# whose whole months give heavy ties. Run from the root of the checkout:
#   Rscript tests/reference/absolute_risk.R
suppressMessages({library(riskRegression); library(survival); library(prodlim)})
patients <- read.delim("polygenius_lib/datasets/mgus2.tsv")
patients <- patients[!is.na(patients$mspike), ]
# tests/stats/test_accuracy.py has the same two formulas.
risks <- list(
  age = plogis(-1.5 - 0.015 * patients$age),
  spike = plogis(-3.8 + 0.9 * patients$mspike)
)

at_time <- function(time) {
  scored <- Score(lapply(risks, as.matrix), Hist(etime, event) ~ 1, patients, times = time,
                  cause = 1, cens.model = "km", null.model = FALSE, conservative = FALSE)
  row <- function(metric, model, estimate, se) data.frame(time, metric, model, estimate, se)
  curve <- summary(survfit(Surv(etime, factor(event)) ~ 1, patients), times = time)
  censoring <- prodlim(Hist(etime, event > 0) ~ 1, patients, reverse = TRUE)
  stayed <- stepfun(censoring$time, c(1, censoring$surv))(pmin(patients$etime - 0.5, time))
  weight <- with(patients, (event > 0 | etime > time) / stayed)
  case <- with(patients, event == 1 & etime <= time)
  slopes <- sapply(risks, function(risk) {
    coef(glm(case ~ qlogis(risk), quasibinomial, weights = weight, epsilon = 1e-14))[[2]]
  })
  rbind(
    with(scored$AUC$score, row("auc", model, AUC, se)),
    with(scored$Brier$score, row("brier", model, Brier, se)),
    with(scored$AUC$contrasts, row("delta_auc", model, delta.AUC, se)),
    with(scored$Brier$contrasts, row("delta_brier", model, delta.Brier, se)),
    row("slope", names(risks), slopes, NA),
    row("incidence", "none", curve$pstate[, 2], curve$std.err[, 2])
  )
}
write.table(do.call(rbind, lapply(c(60, 120, 240), at_time)), "tests/reference/absolute_risk.tsv",
            sep = "\t", quote = FALSE, row.names = FALSE)
