// Package job is what the command and the Python package share: a request, its
// checks, the choice of a backend, and the run. A front end fills a request, supplies
// the data, and prints or returns the result.
//
// Each option is declared once, as a field with tags that [Declarations] describes.
package job

// A Request holds the options that [Fit] and [Compare] share.
type Request struct {
	Roles `json:"-"`

	Classify    bool   `flag:"classify" json:"classify" python:"ridgeless.Classifier" help:"take the target for labels (implied by text, or by a classifier)"`
	Positive    string `flag:"positive" json:"-" help:"the {LABEL} that is +1, against all others (default: the later of two in sort order)"`
	ClassWeight string `flag:"class-weight" json:"class_weight" help:"weigh the classes by this {RULE}: balanced"`
	Series      bool   `flag:"series" json:"series" help:"the rows are in time order: hold out stretches of them, with margins"`
	Independent bool   `flag:"independent" json:"independent" help:"take the samples to be independent, and look for no repeats, relations or order in time"`

	Lambda     *Number  `flag:"lambda" json:"penalty" help:"the penalty {X} on the weights, beside the mean loss (default: tuned by the held-out error)"`
	L1Ratio    *Number  `flag:"l1-ratio" json:"l1_ratio" help:"the share {R} of the penalty that is on ‖w‖₁ (default: 1 for lasso, 0 for logistic)"`
	SNR        *Number  `flag:"snr" json:"snr" help:"the signal-to-noise ratio {X} (default: tuned by the held-out error)"`
	Cost       *Number  `flag:"cost" json:"cost" help:"soften the margin of svm, with the cost {C} of a sample's shortfall (default: a hard margin)"`
	Threshold  *Number  `flag:"threshold" json:"threshold" help:"the size {X} of a residual beyond which the loss of huber is linear (default: to suit the residuals)"`
	Covariance string   `flag:"covariance" json:"covariance" help:"the features' covariance: a {KIND} such as ar1:rho=0.5, a file, diagonal, ledoit-wolf or glasso:alpha=0.25"`
	Prior      string   `flag:"prior" json:"prior" help:"the weights' covariance: a {KIND} such as ar1:rho=0.5, or a file"`
	Kernel     string   `flag:"kernel" json:"kernel" help:"a {KIND} of kernel: rbf, laplace or polynomial, as in rbf:gamma=0.1 or polynomial:degree=2"`
	Bands      []string `flag:"band" json:"bands" help:"give the features that fit this {PATTERN}, or FIRST:LAST, a penalty of their own (repeatable)"`

	NoIntercept Negated `flag:"no-intercept" json:"fit_intercept" help:"fit no intercept"`
	Standardize bool    `flag:"standardize" json:"standardize" help:"divide each feature by its standard deviation"`
	Impute      string  `flag:"impute" json:"impute" help:"fill missing features by this {RULE}: mean"`
	Precision   string  `flag:"precision" json:"precision" default:"double" help:"the {KIND} of products: double, or mixed, which uses float32 where the answer stays within 1e-4"`
}

// Roles name the columns that are not features as they stand. Python gives the columns themselves, as [Data].
type Roles struct {
	Targets       []string `flag:"target" python:"y=" help:"the {COLUMN} to predict, or a pattern of them (repeatable)"`
	TargetFile    string   `flag:"y" help:"read the targets from this {FILE}; rows with names are joined by name"`
	Covariates    []string `flag:"covariate" python:"covariates=" help:"fit this {COLUMN} of numbers or text without a penalty; COLUMN:levels takes numbers for text (repeatable)"`
	CovariateFile string   `flag:"covariates" help:"read covariates from this {FILE}: all its columns, or those that --covariate names; rows are joined as for --y"`
	Levels        []string `flag:"levels" python:"levels=" help:"make a penalised indicator for each level of this {COLUMN}, or of the text columns that fit a pattern (repeatable)"`
	SampleWeight  string   `flag:"sample-weight" python:"sample_weight=" help:"weigh each sample by this {COLUMN}"`
	Group         string   `flag:"group" python:"groups=" help:"hold out together the samples that share a value in this {COLUMN}"`
	Fold          string   `flag:"fold" python:"folds=" help:"take the folds from this {COLUMN}"`
}

// A Fit asks for one estimator to be fitted.
type Fit struct {
	Request
	Estimator string `flag:"estimator" json:"method" default:"ridge" help:"the {NAME} of the estimator"`
	Quick     bool   `flag:"quick" json:"quick" help:"skip the held-out error unless the tuning gives it"`
}

// A Compare asks for estimators to be ranked by cross-validation.
type Compare struct {
	Request
	Estimators Names  `flag:"estimator" json:"estimators" help:"the {NAMES} to compare (default: those that suit the data)"`
	Folds      int    `flag:"folds" json:"folds" default:"10" help:"the number {K} of folds, if there are so many samples or groups"`
	Seed       uint64 `flag:"seed" json:"seed" default:"1" help:"the {NUMBER} that shuffles the samples into folds"`
}

// A Glasso asks for a sparse precision matrix.
type Glasso struct {
	Alpha       Number `flag:"alpha" json:"alpha" help:"the penalty {A}, in the units of S: the larger, the fewer edges"`
	Tol         Number `flag:"tol" json:"tol" default:"0.001" help:"the largest breach of the optimality conditions, as a {SHARE} of alpha"`
	NoCenter    bool   `flag:"no-center" json:"assume_centered" help:"do not subtract the columns' means"`
	Standardize bool   `flag:"standardize" json:"-" help:"work on correlations; the result is then in those units"`
	Precomputed bool   `flag:"precomputed" json:"precomputed" help:"DATA is S itself: a matrix of covariances or correlations"`
}

// Compute says where a job may run.
type Compute struct {
	Backend string `flag:"backend" json:"backend" help:"compute on the backend of this {NAME}: auto, cpu, cuda or cuda:N (default $RIDGELESS_BACKEND, or auto)"`
	Threads int    `flag:"threads" json:"threads" help:"use {N} threads of the CPU (default all)"`
	Memory  string `flag:"memory" json:"memory" help:"use at most this {SIZE}, such as 8GiB (default what is free)"`
}

// Reading says how to read a file of samples.
type Reading struct {
	Features  []string `flag:"features" help:"keep only the columns that fit this {PATTERN}, such as 'x*' (repeatable)"`
	Ignore    []string `flag:"ignore" help:"drop this {COLUMN}, or those that fit a pattern; with --transpose, a row or a column (repeatable)"`
	ID        string   `flag:"id" help:"the {COLUMN} that names the samples"`
	Missing   []string `flag:"missing" python:"missing=" help:"the file's own {TEXT} for a missing value, such as -9; '' says that numbers which look like such a code are meant (repeatable)"`
	Transpose bool     `flag:"transpose" help:"read the features from rows, and the samples from columns"`
	Header    bool     `flag:"header" help:"the first row names the columns (default: tell from the file)"`
	NoHeader  bool     `flag:"no-header" help:"the first row is data"`
	Skip      int      `flag:"skip" help:"drop {N} lines from the top of the file"`
	Delimiter string   `flag:"delimiter" help:"the {CHARACTER} between fields, or tab or space (default: tell from the file)"`
	Decimal   string   `flag:"decimal" help:"the decimal {MARK}, . or , (default: tell from the file)"`
	Encoding  string   `flag:"encoding" help:"the {NAME} of a text encoding, such as windows-1252 (default UTF-8, or as a byte-order mark says)"`
}
