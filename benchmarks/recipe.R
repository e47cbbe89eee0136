# Prints how many rows finegray makes, and the seconds that the usual calls take for one pair.
# The rows are expanded before the clock starts, since every score can share them.
suppressPackageStartupMessages({
  library(survival)
  library(pROC)
})
people <- read.csv(commandArgs(TRUE)[1])
rhs <- paste(setdiff(names(people), c("time", "status", "tested")), collapse = " + ")
parts <- split(people, as.logical(people$tested))
names(parts) <- c("train", "test")
rows <- lapply(parts, function(part) finegray(Surv(time, factor(status, 0:2)) ~ ., part, etype = "1"))

cat(nrow(rows$train), system.time({
  logistic <- glm(paste("I(status == 1) ~", rhs), binomial, parts$train)
  ci.auc(parts$test$status == 1, predict(logistic, parts$test), quiet = TRUE)
  formula <- as.formula(paste("Surv(fgstart, fgstop, fgstatus) ~", rhs))
  fine_gray <- coxph(formula, rows$train, weights = fgwt, robust = FALSE)
  rows$test$risk <- predict(fine_gray, rows$test)
  concordance(Surv(fgstart, fgstop, fgstatus) ~ risk, rows$test, weights = fgwt, reverse = TRUE)
})[["elapsed"]])
