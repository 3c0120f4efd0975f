# Times R's cv.glmnet with its defaults, and prints one line of JSON with its best model.
#
#   Rscript glmnet.R FILE N D FAMILY
#
# FILE holds y and then the D columns of X, as N little-endian doubles each. Every tenth
# row is in the same fold.

arguments <- commandArgs(trailingOnly = TRUE)
if (length(arguments) != 4) {
  stop("usage: Rscript glmnet.R FILE N D FAMILY")
}
n <- as.numeric(arguments[2])
d <- as.numeric(arguments[3])
family <- arguments[4]
suppressMessages(library(glmnet))

columns <- matrix(readBin(arguments[1], "double", n * (d + 1), endian = "little"), n, d + 1)
x <- columns[, -1]
y <- columns[, 1]
invisible(cv.glmnet(x[, 1:2], y, family = family, nlambda = 5)) # warms up
folds <- seq_len(n) %% 10 + 1
seconds <- system.time(fit <- cv.glmnet(x, y, family = family, foldid = folds))[["elapsed"]]

# Each class has its intercept, and then its weights.
model <- unlist(lapply(c(coef(fit, s = "lambda.min")), as.numeric))
cat(sprintf('{"seconds":%.3f,"model":[%s]}\n', seconds, paste(model, collapse = ",")))
