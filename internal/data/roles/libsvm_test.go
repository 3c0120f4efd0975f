package roles

import (
	"testing"

	"github.com/ridgeless/ridgeless/internal/data/table"
)

func TestLIBSVM(t *testing.T) {
	const want = "[0.5 0 2] [0 -1 0] y=[1 -1]"
	run(t, []example{
		{name: "from 1", file: "+1 1:0.5 3:2\n-1 2:-1\n", want: want},
		{name: "from 0", file: "+1 0:0.5 2:2\n-1 1:-1\n", want: want},
		{name: "as scikit-learn writes it", file: "# Generated\n#\n1 qid:3 1:0.5 3:2 # first\r\n\r\n-1 qid:3 2:-1\r\n", want: want},
		{name: "out of order", file: "1\t3:2\t1:5e-1\n-1\t2:-1\n", want: want},
		{name: "gzip", file: gzipped("1 1:0.5 3:2\n-1 2:-1\n"), want: want},
		{name: "a sample of zeros", file: "2\n1 2:3\n", want: "[0 0] [0 3] y=[2 1]"},
		{name: "words for labels", file: "spam 1:1\nham 1:2\n", want: `[1] [2] y=["spam" "ham"]`},
		{name: "some columns", file: "1 1:1 2:2 3:3 4:4\n", opts: Options{Ignore: []string{"2"}}, want: "[1 3 4] y=[1]"},
		{name: "targets from a file", file: "0 1:1\n0 1:2\n", targets: "7\n8\n", want: "[1] [2] y=[7 8]"},
		{name: "no labels", file: "1:1 2:2\n", want: "[1 2]"},
		{name: "as a file of targets", file: "1 1:1\n", targets: "1 1:1\n", fault: "cannot serve as --y"},
		{name: "times are no pairs", file: "12:30,1\n12:45,2\n", want: "12:30[1] 12:45[2]", notice: "row names"},
		{name: "an index twice", file: "1 1:1\n1 2:1 2:3\n", fault: "line 2: index 2 comes twice"},
		{name: "no value", file: "1 1:1\n1 2:\n", fault: `line 2: column 2: "" is not a finite number`},
		{name: "an infinite value", file: "1 1:1\n1 2:inf\n", fault: `line 2: column 2: "inf" is not a finite number`},
		{name: "a missing value", file: "1 1:1\n\n1 2:nan\n", fault: "line 3, column 2: the value is missing"},
		{name: "a missing label", file: "1 1:1\n2:1\n", want: "[1 0] y=[1]", notice: "left out 1 sample"},
		{name: "several labels", file: "1,2 1:1\n", fault: "several labels"},
		{name: "an index past the limit", file: "1 100000001:1\n", fault: "from 0 to 100000000"},
		{name: "few indices of many", file: "1 3:1 100000000:2\n-1 70:3\n", want: "[1 0 2] [0 3 0] y=[1 -1]", notice: "only 3 of its 100000000 columns have an entry"},
		{name: "some of those", file: "1 3:1 100000000:2\n-1 70:3\n", opts: Options{Ignore: []string{"7*"}}, want: "[1 2] [0 0] y=[1 -1]", notice: "only 3"},
		{name: "new samples for those", file: "5:1 70:3 99999999:4\n", opts: Options{Layout: &table.Layout{Count: 2, Columns: []int{2, 69}, Width: 1e8, FirstNumber: 1, Sparse: true}}, want: "[0 3]", notice: "get no weight: 5, 99999999"},
		{name: "too wide for a dense model", file: "100000000:1\n", opts: Options{Layout: &table.Layout{Count: 2, Width: 2}}, fault: "has the index 100000000, and the model has 2 features"},
		{name: "--transpose", file: "1 1:1\n", opts: Options{Transpose: true}, fault: "does not apply"},
	})
}
