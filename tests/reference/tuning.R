# Writes tuning_people.tsv (simulated) and tuning_metrics.tsv, R's per-split metrics for them.
# Run in this folder: Rscript tuning.R. It needs the packages survival and pROC.
#
# The cohort is awkward on purpose: times are whole months, so nearly all are tied, and diagnoses,
# deaths and censorings share times; one covariate is text; all covariates and one score are
# discrete, so risks are tied too.
suppressPackageStartupMessages({
  library(survival)
  library(pROC)
})

simulate_people <- function(n = 900) {
  set.seed(20)
  liability <- rnorm(n)
  people <- data.frame(
    id = seq_len(n),
    age = sample(seq(45, 70, 5), n, TRUE),
    centre = sample(c("Leeds", "Bury", "Oxford"), n, TRUE, c(0.5, 0.3, 0.2)),
    strong = round(0.7 * liability + rnorm(n, sd = 0.7), 4),
    coarse = pmin(pmax(round(liability + rnorm(n)), -2), 2),
    tiny = signif(1e-9 * (rnorm(n) - 0.3 * liability), 6)
  )
  rate <- exp(0.8 * liability + 0.04 * (people$age - 57) + 0.4 * (people$centre == "Bury"))
  exits <- ceiling(cbind(rexp(n, 0.012 * rate), rexp(n, 0.012), runif(n, 4, 30)))
  people$time <- apply(exits, 1, min)
  people$status <- max.col(-exits, "first") %% 3
  for (r in 1:2) people[[paste0("fold_", r)]] <- sample(rep(1:3, length.out = n))
  people
}

outer_fifths <- function(risk) {
  group <- rep("mid", length(risk))
  group[risk < quantile(risk, 0.2)] <- "low"
  group[risk > quantile(risk, 0.8)] <- "high"
  factor(group, c("low", "mid", "high"))
}

by_logistic <- function(rhs, train, test) {
  fit <- glm(paste("I(status == 1) ~", rhs), binomial, train, epsilon = 1e-13)
  risk <- predict(fit, test)
  curve <- roc(controls = risk[test$status != 1], cases = risk[test$status == 1], direction = "<")
  counts <- table(outer_fifths(risk), test$status == 1)[c("low", "high"), ]
  if (min(counts) == 0) counts <- counts + 0.5
  list(
    auc = c(curve$auc, sqrt(var(curve, method = "delong"))),
    odds_ratio = c(counts[1, 1] * counts[2, 2] / (counts[1, 2] * counts[2, 1]), sqrt(sum(1 / counts)))
  )
}

by_fine_gray <- function(rhs, train, test, horizon) {
  weighted <- function(part) finegray(Surv(time, factor(status, 0:2)) ~ ., part, etype = "1")
  formula <- as.formula(paste("Surv(fgstart, fgstop, fgstatus) ~", rhs))
  fit <- coxph(formula, weighted(train), weights = fgwt, robust = FALSE, model = TRUE, eps = 1e-11)
  test$risk <- predict(fit, test)
  pairs <- concordance(Surv(fgstart, fgstop, fgstatus) ~ risk, weighted(test),
    weights = fgwt, cluster = id, reverse = TRUE
  )
  group <- outer_fifths(test$risk)
  curves <- survfit(fit, test, se.fit = FALSE)
  predicted <- tapply(1 - exp(-curves$cumhaz[sum(curves$time <= horizon), ]), group, mean)
  observed <- sapply(split(test, group), function(part) {
    states <- survfit(Surv(time, factor(status, 0:2)) ~ 1, part)
    summary(states, times = horizon, extend = TRUE)$pstate[, 2]
  })
  named <- function(prefix, x) {
    values <- lapply(c(x, if (x[1] > 0) x[3] / x[1] else NA), function(value) c(value, NA))
    setNames(values, paste0(prefix, c("low", "mid", "high", "ratio")))
  }
  c(
    list(concordance = c(pairs$concordance, sqrt(pairs$var))),
    named("incidence_", predicted), named("observed_", observed)
  )
}

write.table(simulate_people(), "tuning_people.tsv", sep = "\t", quote = FALSE, row.names = FALSE)
people <- read.delim("tuning_people.tsv")
horizon <- quantile(people$time, 0.9)
cases <- expand.grid(
  fold = 1:3, `repeat` = 1:2, model = c("base", "strong", "coarse", "tiny"),
  stringsAsFactors = FALSE
)
rows <- lapply(seq_len(nrow(cases)), function(k) {
  model <- cases$model[k]
  if (model != "base") people$z <- as.numeric(scale(people[[model]]))
  rhs <- if (model == "base") "age + centre" else "age + centre + z"
  tested <- people[[paste0("fold_", cases$`repeat`[k])]] == cases$fold[k]
  found <- c(
    by_logistic(rhs, people[!tested, ], people[tested, ]),
    by_fine_gray(rhs, people[!tested, ], people[tested, ], horizon)
  )
  data.frame(cases[k, 3:1],
    metric = names(found), estimate = signif(sapply(found, `[`, 1), 12),
    se = signif(sapply(found, `[`, 2), 12), check.names = FALSE, row.names = NULL
  )
})
write.table(do.call(rbind, rows), "tuning_metrics.tsv", sep = "\t", quote = FALSE, row.names = FALSE)
