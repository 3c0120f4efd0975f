package sweep

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ridgeless/ridgeless/internal/output/atomicfile"
	"github.com/ridgeless/ridgeless/internal/output/outfile"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

// A folder receives the files of a sweep.
type folder string

const (
	storeName    = "trials.store"
	settingsName = "sweep.toml"
	summaryName  = "summary.csv"
	trialsName   = "trials.csv"
	timingsName  = "timings.csv"
	reportName   = "report.html"
	plotStem     = "risk."
)

var outputNames = []string{settingsName, summaryName, trialsName, timingsName, reportName, plotStem + "svg", plotStem + "png", plotStem + "pdf"}

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func (f folder) has(name string) bool {
	_, err := os.Lstat(f.path(name))
	return err == nil
}

// check refuses a folder that holds one of the names without the mark, which is
// written before them. It looks for the mark last, because another shard may be
// writing both at this moment.
func (f folder) check(mark string, names []string) error {
	if info, err := os.Stat(string(f)); err == nil && !info.IsDir() {
		return badinput.Errorf("%s is a file, not a folder: choose another with %v", f, option.Out)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return badinput.Errorf("cannot use the folder: %w", err)
	}
	if i := slices.IndexFunc(names, f.has); i >= 0 && !f.has(mark) {
		return badinput.Errorf("%s would be replaced, and has no %s beside it to show that it is ours: choose another folder with %v", f.path(names[i]), mark, option.Out)
	}
	return nil
}

// checkResults refuses to go on where another program has put a file in place of one that
// these settings ask for.
func (f folder) checkResults(s *settings.Settings) error {
	err := cmp.Or(
		outfile.SweepSummary.Check(f.path(summaryName)),
		outfile.SweepTrials.Check(f.path(trialsName)),
		outfile.SweepTimings.Check(f.path(timingsName)),
	)
	page := f.path(reportName)
	if !outfile.SweepPage.Holds(page) && outfile.EarlySweepPage.Holds(page) {
		return err
	}
	for _, format := range s.Plot.Formats {
		err = cmp.Or(err, outfile.Plot.Check(f.path(plotStem+format)))
	}
	return cmp.Or(err, outfile.SweepPage.Check(page))
}

// claim makes the folder a sweep's, with these settings.
func (f folder) claim(s *settings.Settings) error {
	if err := cmp.Or(outfile.Settings.Check(f.path(settingsName)), f.checkResults(s)); err != nil {
		return err
	}
	if err := os.MkdirAll(f.path(storeName), 0o777); err != nil {
		return err
	}
	text := s.TOML()
	if f.settingsText() == text {
		return nil // many shards need not write it, nor does a shared file system like that
	}
	return atomicfile.WriteBytes(f.path(settingsName), []byte(text))
}

// settingsText says whose the folder is now. It is empty if that is unknown.
func (f folder) settingsText() string {
	text, _ := os.ReadFile(f.path(settingsName))
	return string(text)
}

// writeAsOwner leaves the folder with the settings and the files of one run,
// however many write at once. It takes no lock, which a kill would leave behind
// and a shared file system may lack.
//
// A run claims the folder, writes, and ends only if the claim is still its own.
// So every write of a run with other settings comes before the last claim, and
// the run that made that claim writes all its files after it.
func (f folder) writeAsOwner(ctx context.Context, s *settings.Settings, write func() error) error {
	for attempt := 1; ; attempt++ {
		began := time.Now()
		if err := f.claim(s); err != nil {
			return err
		}
		if err := write(); err != nil {
			return err
		}
		owner, err := os.ReadFile(f.path(settingsName))
		if err != nil || string(owner) == s.TOML() {
			return err
		}
		// A pause of random length lets one of the rivals get through.
		select {
		case <-time.After(rand.N(time.Duration(2*attempt)*time.Since(began) + 1)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
