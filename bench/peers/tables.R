# Prints the predictions of cv.glmnet, at the penalty of least error.
#
#   Rscript tables.R X D Y
#
# X holds D columns of little-endian doubles. Y has a line for each of the first rows, which
# are fitted, with a number or a label. The other rows are predicted.

arguments <- commandArgs(trailingOnly = TRUE)
values <- readBin(arguments[1], "double", file.size(arguments[1]) / 8, endian = "little")
x <- matrix(values, ncol = as.numeric(arguments[2]))
y <- read.csv(arguments[3], header = FALSE, stringsAsFactors = TRUE)[[1]]
fitted <- seq_along(y)

family <- if (!is.factor(y)) "gaussian" else if (nlevels(y) == 2) "binomial" else "multinomial"
set.seed(1)
fit <- suppressWarnings(glmnet::cv.glmnet(x[fitted, ], y, family = family))
type <- if (is.factor(y)) "class" else "response"
cat(predict(fit, x[-fitted, ], s = "lambda.min", type = type), sep = "\n")
