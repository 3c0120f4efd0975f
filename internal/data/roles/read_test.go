package roles

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

var inFlags = option.Spelling(option.Flag)

// write puts a file in the present folder, which is the test's own, and returns its name.
func write(t testing.TB, name, content string) string {
	t.Helper()
	if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return name
}

// read opens and checks a file.
func read(t testing.TB, path string, opts Options) (*Data, error) {
	data, err := Open(t.Context(), path, opts)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { data.Close() })
	return data, data.X.CheckComplete(t.Context())
}

// render writes all that was read on one line: the features' names, the samples'
// names, the rows, the targets and the groups.
func render(t testing.TB, data *Data) string {
	x, err := data.X.Dense()
	if err != nil {
		t.Fatal(err)
	}
	var parts []string
	if data.Layout.Names != nil {
		parts = append(parts, strings.Join(data.Layout.Names, ","))
	}
	for i := range x.RawMatrix().Rows {
		row := fmt.Sprint(x.RawRowView(i))
		if data.RowNames != nil {
			row = data.RowNames[i] + row
		}
		parts = append(parts, row)
	}
	for _, target := range data.Targets {
		if target.Values != nil {
			parts = append(parts, fmt.Sprint(target.Name, "=", target.Values))
		} else {
			parts = append(parts, fmt.Sprintf("%s=%q", target.Name, target.Labels))
		}
	}
	if data.Groups != nil {
		parts = append(parts, fmt.Sprint("groups=", data.Groups))
	}
	return strings.Join(parts, " ")
}

// An example is a file, perhaps with one of targets, and what must come of reading it.
type example struct {
	name, file, targets string
	opts                Options
	want                string // as render writes it
	notice              string // part of one; "" means that there is none
	fault               string // part of the error
}

func run(t *testing.T, examples []example) {
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			if e.targets != "" {
				e.opts.TargetFile = write(t, "y", e.targets)
			}
			e.check(t, write(t, "x", e.file))
		})
	}
}

func (e example) check(t *testing.T, path string) {
	t.Helper()
	data, err := read(t, path, e.opts)
	if err == nil && len(data.Targets) > 0 {
		err = data.Targets[0].Doubt
	}
	if e.fault != "" {
		if !errors.Is(err, badinput.Err) || !strings.Contains(inFlags.Of(err), e.fault) {
			t.Fatalf("got the error %v, want bad input with %q", err, e.fault)
		}
		return
	}
	if err != nil {
		t.Fatal(err)
	}
	if got := render(t, data); got != e.want {
		t.Errorf("got  %s\nwant %s", got, e.want)
	}
	if notices := strings.Join(inFlags.Texts(data.Notices), "\n"); !strings.Contains(notices, e.notice) || e.notice == "" && notices != "" {
		t.Errorf("got the notices %q, want %q", notices, e.notice)
	}
}

func target(names ...string) Options { return Options{Targets: names} }

func TestRolesOfColumns(t *testing.T) {
	const file = "x1,id,x2,site,y1,y2\n1,p,2,a,3,4\n5,q,6,b,7,8\n"
	run(t, []example{
		{name: "every role", file: file, opts: Options{Targets: []string{"y2", "y1"}, ID: "id", Group: "site"},
			want: "x1,x2 p[1 2] q[5 6] y2=[4 8] y1=[3 7] groups=[a b]"},
		{name: "patterns", file: file, opts: Options{Targets: []string{"y*"}, Features: []string{"x*"}},
			want: "x1,x2 [1 2] [5 6] y1=[3 7] y2=[4 8]"},
		{name: "a pattern never makes the target a feature", file: file, opts: Options{Targets: []string{"y1"}, Features: []string{"??"}, Ignore: []string{"id"}},
			want: "x1,x2,y2 [1 2 4] [5 6 8] y1=[3 7]"},
		{name: "a name with a pattern's characters", file: "m/z[1],m/z 2,y\n1,2,3\n", opts: Options{Targets: []string{"Y"}, Ignore: []string{"m/z[1]"}, Features: []string{"m*"}},
			want: "m/z 2 [2] y=[3]"},
		{name: "by number", file: "1,2.5,3\n4,5,6\n", opts: Options{Targets: []string{"2"}, Ignore: []string{"3"}},
			want: "[1] [4] y=[2.5 5]", notice: "no header"},
		{name: "unknown column", file: file, opts: target("z"), fault: `--target "z" fits no column; there are x1, id, x2, site, y1, y2`},
		{name: "unknown number", file: "1,2.5\n4,5\n", opts: target("y"), fault: "give a number from 1 to 2"},
		{name: "doubled target", file: "y,a,y\n1,2,3\n", opts: target("y"), fault: "fits 2 columns"},
		{name: "no feature", file: "a,y\n1,2\n", opts: target("a", "y"), fault: "no column is left"},
		{name: "text among the features", file: file, opts: target("y1"), want: "x1,x2,y2 p[1 2 4] q[5 6 8] y1=[3 7]", notice: "left out 1 column without any number: site"},
		{name: "a counter among the features", file: "n,a,y\n1,0,0\n2,0,0\n3,0,0\n4,0,0\n5,0,0\n6,0,0\n7,0,0\n8,0,0\n", opts: Options{Ignore: []string{"a", "y"}},
			want: "n [1] [2] [3] [4] [5] [6] [7] [8]", notice: "column n seems to number the samples"},
		{name: "an identifier among the features", file: "Patient ID,a,y\n907,1,2\n", opts: target("y"), want: "a 907[1] y=[2]", notice: "column Patient ID names the samples"},
		{name: "missing group", file: "a,g\n1,u\n2,\n", opts: Options{Group: "g"}, fault: `line 3, column "g": the cell is empty; every sample needs its group`},
		{name: "labels", file: "y,a\nb c,1\nNone,2\nb c,3\n", opts: target("y"), want: `a [1] [2] [3] y=["b c" "None" "b c"]`},
		{name: "truth values", file: "y,a\nTrue,True\nFalse,FALSE\nTrue,false\n", opts: target("y"), want: `a [1] [0] [0] y=["True" "False" "True"]`},
		{name: "a spoilt number is no label", file: "y,a\n1.5,1\n#DIV/0!,2\n", opts: target("y"), fault: `line 3, column "y": "#DIV/0!" is not a finite number`},
		{name: "percentages are no labels", file: "a,y\n1,5%\n2,6%\n3,7%\n", opts: target("y"), fault: "add --classify"},
		{name: "a total among labels", file: "y,a\nu,1\nv,2\nu,3\nTotal,6\n", opts: target("y"), fault: "looks like a summary"},
		{name: "missing target", file: "y,a\n1,1\nNA,2\n", opts: target("y"), want: "a [1] y=[1]", notice: "left out 1 sample whose target is missing"},
		{name: "targets with gaps", file: csvOf("y,z,a 1,,1 NA,u,2 ,,3 4,v,4 5,u,5"), opts: target("y", "z"), want: `a [1] [2] [4] [5] y=[1 NaN 4 5] z=["" "u" "v" "u"]`, notice: "left out 1 sample"},
		{name: "a target without values", file: csvOf("y,z,a 1,,1 2,,2"), opts: target("y", "z"), fault: "every sample lacks the target z"},
	})
}

func TestTargetsInASecondFile(t *testing.T) {
	const (
		named     = "id,a,b\ns1,1,2\ns2,3,4\ns3,5,6\n"
		joined    = `a,b s1[1 2] s2[3 4] s3[5 6] kind=["u" "v" "u"]`
		plain     = "a,b\n1,2\n3,4\n5,6\n"
		inOrder   = "a,b [1 2] [3 4] [5 6] "
		geneRows  = "gene,s1,s2,s3\na,1,3,5\nb,2,4,6\n"
		annotated = "gene,about,s1,s2,length,s3\na,kinase,1,3,900,5\nb,channel,2,4,700,6\n"
		shuffled  = "id,kind\ns2,v\ns3,u\ns1,u\n"
	)
	run(t, []example{
		{name: "joined by name", file: named, targets: shuffled, want: joined, notice: "row names"},
		{name: "names in a later column", file: named, targets: "kind,who\nv,s2\nu,s3\nu,s1\n", want: joined, notice: "column who holds the samples' names"},
		{name: "names without a header", file: named, targets: "s2,v\ns3,u\ns1,u\n", want: strings.Replace(joined, "kind", "y", 1), notice: "row names"},
		{name: "a title", file: named, targets: "Labels,\n" + shuffled, want: joined, notice: "title"},
		{name: "comments", file: named, targets: "# made: today\n# by: hand\n" + shuffled, want: joined, notice: "title"},
		{name: "numbers for names", file: ",a\n10,1\n20,2\n", targets: "who,y\n20,7.5\n10,8\n", want: "a 10[1] 20[2] y=[8 7.5]", notice: "holds the samples' names"},
		{name: "--id in both", file: "a,n\n1,10\n2,20\n", targets: "y,n\n7,20\n8,10\n", opts: Options{ID: "n"}, want: "a 10[1] 20[2] y=[8 7]"},
		{name: "spare labels", file: named, targets: shuffled + "s4,v\n", want: joined, notice: "left out 1 row"},
		{name: "a sample without a label", file: named, targets: "id,kind\ns2,v\ns1,u\ns9,u\n", want: `a,b s1[1 2] s2[3 4] kind=["u" "v"]`, notice: "left out 1 sample with no row in y: s3"},
		{name: "a label twice", file: named, targets: shuffled + "s1,v\n", opts: Options{ID: "id"}, want: `a,b s1[1 2] s1[1 2] s2[3 4] s3[5 6] kind=["u" "v" "v" "u"] groups=[s1 s1 s2 s3]`, notice: "3 samples have 4 rows"},
		{name: "groups beside the labels", file: named, targets: "id,kind,g\ns2,v,2\ns3,u,3\ns1,u,1\n", opts: Options{Group: "g"}, want: joined + " groups=[1 2 3]", notice: "row names"},
		{name: "features in rows", file: geneRows, targets: shuffled, fault: "x is 2 × 3 and y is 3 × 1: the second has no row named \"a\", nor b (joining column gene of x to column id of y); if the features are in rows, use --transpose"},
		{name: "features in unnamed rows", file: "1.5,3,5\n2,4,6\n", targets: "7\n8\n9\n", fault: "x is 2 × 3 and y is 3 × 1: they differ in their number of samples; if the features are in rows, use --transpose"},
		{name: "--transpose", file: geneRows, targets: shuffled, opts: Options{Transpose: true}, want: joined, notice: "row names"},
		{name: "--transpose, with the target in a row", file: geneRows + "kind,u,v,u\n", opts: Options{Transpose: true, Targets: []string{"kind"}}, want: joined, notice: "row names"},
		{name: "--transpose, and a bad cell", file: geneRows + "c,1,oops,3\n", opts: Options{Transpose: true}, fault: `line 4, column "s2": "oops"`},
		{name: "--transpose, with annotations", file: annotated, targets: shuffled, opts: Options{Transpose: true}, want: joined, notice: "left out 1 sample with no row in"},
		{name: "unknown annotations", file: "gene,gc,s1,s2,s3,rank\na,40,1,3,5,1\nb,50,2,4,6,2\n", targets: shuffled, opts: Options{Transpose: true}, want: joined, notice: "no row in y: gc, rank"},
		{name: "annotations ignored", file: annotated, targets: shuffled, opts: Options{Transpose: true, Ignore: []string{"about", "len*"}}, want: joined, notice: "row names"},
		{name: "accents in two forms", file: "id,a\nZoe\u0308,1\nAl,2\n", targets: "id,y\nAl,7\nZo\u00eb,8\n", want: "a Zo\u00eb[1] Al[2] y=[8 7]", notice: "row names"},
		{name: "the target in a row", file: geneRows, opts: target("b"), fault: "try --transpose"},
		{name: "bare numbers", file: plain, targets: "0\n1\n2\n", want: inOrder + "y=[0 1 2]"},
		{name: "pandas' header 0", file: plain, targets: "0\n7\n8\n9\n", want: inOrder + "0=[7 8 9]", notice: "for a header"},
		{name: "bare labels", file: plain, targets: "u\nv\nu\n", want: inOrder + `y=["u" "v" "u"]`},
		{name: "one row of targets", file: plain, targets: "7,8,9\n", want: inOrder + "y=[7 8 9]"},
		{name: "one target short", file: plain, targets: "y\n7\n\n9\n", fault: "x is 3 × 2 and y is 2 × 1"},
		{name: "the target in both files", file: plain, targets: "b\n2\n4\n6\n", want: "a [1] [3] [5] b=[2 4 6]", notice: "not used as a feature"},
	})
}

func TestNewSamplesFollowTheLayout(t *testing.T) {
	layoutOf := func(file string, opts Options) Options {
		t.Chdir(t.TempDir())
		data, err := read(t, write(t, "x", file), opts)
		if err != nil {
			t.Fatal(err)
		}
		return Options{Layout: &data.Layout}
	}
	named := layoutOf("y,a,b,c,who\nu,1,2,3,p\nu,4,5,6,q\n", Options{Targets: []string{"y"}, ID: "who"})
	unnamed := layoutOf("9,1.5,2,3\n9,4,5,6\n", target("1"))
	waves := layoutOf("y,900,902,904\n9,1,2,3\n", target("y"))
	fromOne, fromZero := layoutOf("1 1:1 4:1\n", Options{}), layoutOf("1 0:1 3:1\n", Options{})
	run(t, []example{
		{name: "another order", file: "c,a,b\n3,1,2\n", opts: named, want: "a,b,c [1 2 3]"},
		{name: "the target is still there", file: "y,b,a,c\nv,2,1,3\n", opts: named, want: "a,b,c [1 2 3]"},
		{name: "the target is empty", file: "b,y,a,c,who\n2,,1,3,r\n", opts: named, want: "a,b,c r[1 2 3]"},
		{name: "other columns and letter case", file: "A,note,B,C\n1,hello,2,3\n", opts: named, want: "A,B,C [1 2 3]"},
		{name: "a feature is absent", file: "a,c,d\n1,3,4\n", opts: named, fault: "lacks 1 of the model's 3 features (b)"},
		{name: "features in rows", file: "gene,s1\na,1\nb,2\nc,3\n", opts: named, fault: "try --transpose"},
		{name: "no names", file: "1.5,2,3\n", opts: named, want: "[1.5 2 3]", notice: "in the order of the model's"},
		{name: "numbers for names", file: "902,900,904\n2,1,3\n", opts: waves, want: "900,902,904 [1 2 3]", notice: "for a header"},
		{name: "by position", file: "1.5,2,3\n", opts: unnamed, want: "[1.5 2 3]", notice: "no header"},
		{name: "by position, with the target", file: "9,1.5,2,3\n", opts: unnamed, want: "[1.5 2 3]", notice: "no header"},
		{name: "too few", file: "1.5,2\n", opts: unnamed, fault: "x is 1 × 2, and the model has 3 features"},
		{name: "LIBSVM with fewer indices", file: "0 2:5\n", opts: fromOne, want: "[0 5 0 0]"},
		{name: "LIBSVM from 0, without index 0", file: "0 2:5\n", opts: fromZero, want: "[0 0 5 0]"},
		{name: "LIBSVM without labels", file: "2:5 3:1\n", opts: fromOne, want: "[0 5 1 0]"},
		{name: "LIBSVM with more indices", file: "0 2:5 9:1\n", opts: fromOne, want: "[0 5 0 0]", notice: "indices above 4"},
		{name: "LIBSVM with another base", file: "0 0:5\n", opts: fromOne, fault: "index 0"},
	})
}

func TestReadMatrix(t *testing.T) {
	t.Chdir(t.TempDir())
	square, column := mat.NewDense(2, 2, []float64{2, 0.5, 0.5, 1}), mat.NewDense(3, 1, []float64{0, 1, 2})
	for content, want := range map[string]*mat.Dense{
		"2,0.5\n0.5,1\n":                     square,
		"2.0e+00 5.0e-01\n5.0e-01 1.0e+00\n": square,
		",a,b\na,2,0.5\nb,0.5,1\n":           square,
		",0,1\n0,2,0.5\n1,0.5,1\n":           square,
		"0\n1\n2\n":                          column,
		"eigenvalue\n0\n1\n2\n":              column,
		"0,1,2\n":                            mat.DenseCopyOf(column.T()),
	} {
		if got, err := ReadMatrix(write(t, "m.csv", content), nil); err != nil || !mat.Equal(got, want) {
			t.Errorf("%q: got %v, %v", content, got, err)
		}
	}
	for _, content := range []string{"1,2\n3,\n", "inf\n1\n", "#DIV/0!\n1\n", "about 2.5\n1\n", "２．５\n1\n", "1,(0.5)\n2,1\n", "caf\xe9\n1\n", "7\n1,2,3\n4,5,6\n"} {
		if _, err := ReadMatrix(write(t, "m.csv", content), nil); !errors.Is(err, badinput.Err) || strings.Contains(err.Error(), "--") {
			t.Errorf("%q gave %v", content, err)
		}
	}
}

func TestMatrixOverFeaturesFollowsTheirNames(t *testing.T) {
	t.Chdir(t.TempDir())
	square := mat.NewDense(2, 2, []float64{2, 0.5, 0.5, 1})
	for content, want := range map[string]*mat.Dense{
		",y,b,a\ny,9,8,7\nb,8,1,0.5\na,7,0.5,2\n": square,
		"b,a\n1,0.5\n0.5,2\n":                     square,
		",a,b\nb,0.5,1\na,2,0.5\n":                square,
		"V1,V2\n2,0.5\n0.5,1\n":                   square,
		",0\nb,1.5\na,2\n":                        mat.NewDense(2, 1, []float64{2, 1.5}),
	} {
		if got, err := ReadMatrix(write(t, "m.csv", content), []string{"a", "b"}); err != nil || !mat.Equal(got, want) {
			t.Errorf("%q: got %v, %v", content, got, err)
		}
	}
	for _, content := range []string{"b,c\n1,0.5\n0.5,2\n", "p,q\n2,0.5\n0.5,1\n", "gene,variance\nb,1.5\nc,2\n"} {
		_, err := ReadMatrix(write(t, "m.csv", content), []string{"a", "b"})
		if !errors.Is(err, badinput.Err) || !strings.Contains(err.Error(), "of the 2 features of the data (a") {
			t.Errorf("%q gave %v", content, err)
		}
	}
}
