# Times R's cv.glmnet with its defaults, and prints a line of JSON with its best model for each file.
#
#   Rscript glmnet.R FAMILY D FILE...
#
# A file holds y and then the D columns of X, as little-endian doubles. Every tenth
# row is in the same fold.

arguments <- commandArgs(trailingOnly = TRUE)
if (length(arguments) < 3) {
  stop("usage: Rscript glmnet.R FAMILY D FILE...")
}
family <- arguments[1]
d <- as.numeric(arguments[2])
suppressMessages(library(glmnet))

for (file in arguments[-(1:2)]) {
  columns <- matrix(readBin(file, "double", file.size(file) / 8, endian = "little"), ncol = d + 1)
  x <- columns[, -1]
  y <- columns[, 1]
  invisible(cv.glmnet(x[, 1:2], y, family = family, nlambda = 5)) # warms up
  folds <- seq_along(y) %% 10 + 1
  seconds <- system.time(fit <- cv.glmnet(x, y, family = family, foldid = folds))[["elapsed"]]

  # Each class has its intercept, and then its weights.
  model <- unlist(lapply(c(coef(fit, s = "lambda.min")), as.numeric))
  cat(sprintf('{"seconds":%.3f,"model":[%s]}\n', seconds, paste(model, collapse = ",")))
}
