package option_test

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

func TestEachFrontEndSpellsTheOptionsOfAnError(t *testing.T) {
	advice := option.Advicef("; %v fills it", option.Impute.Set("mean"))
	cause := badinput.Errorf("%w in the column %q%v", io.EOF, "Options.Impute --id", advice)
	err := errors.Join(fmt.Errorf("a.csv: %w", cause), option.Errorf("try %v", option.Missing.Set("")))
	const start = `a.csv: EOF in the column "Options.Impute --id"` // the user's words are no options
	for want, got := range map[string]string{
		start + "; Options.Impute fills it\ntry --missing ''": err.Error(),
		start + "; --impute mean fills it\ntry --missing ''":  option.Spelling(option.Flag).Of(err),
		start + "\ntry --missing ''":                          option.Spelling(option.None).Of(err),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if !errors.Is(err, io.EOF) || !errors.Is(err, badinput.Err) {
		t.Errorf("%v has lost a cause", err)
	}
}

func TestAContextCarriesASpelling(t *testing.T) {
	inFlags := option.WithSpelling(t.Context(), option.Flag)
	got := option.SpellingOf(t.Context()).Sprintf("%v, ", option.Series) + option.SpellingOf(inFlags).Sprintf("%v", option.Series)
	if want := "Estimator.Series, --series"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
