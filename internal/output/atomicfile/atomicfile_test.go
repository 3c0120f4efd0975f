package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %.20q (%v), want %q", path, got, err, want)
	}
}

func wantFiles(t *testing.T, want ...string) {
	t.Helper()
	if got, _ := filepath.Glob("*"); !slices.Equal(got, want) {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func TestTheOldContentStaysUntilTheEnd(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, WriteBytes("file", []byte("old")))
	long := strings.Repeat("x", 1<<17) // more than is buffered
	must(t, Write("file", func(w io.Writer) error {
		_, err := io.WriteString(w, long)
		wantContent(t, "file", "old")
		return err
	}))
	wantContent(t, "file", long)
	wantFiles(t, "file")
}

func TestAFailureLeavesNoTrace(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, WriteBytes("old", []byte("old")))
	failure := errors.New("failure")
	for _, path := range []string{"old", "new"} {
		err := Write(path, func(w io.Writer) error {
			w.Write(make([]byte, 1<<17))
			return failure
		})
		if !errors.Is(err, failure) {
			t.Errorf("got %v", err)
		}
	}
	wantContent(t, "old", "old")
	wantFiles(t, "old")
}

func TestAnErrorNamesTheFileAskedFor(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent", "file")
	err := WriteBytes(path, nil)
	if !errors.Is(err, os.ErrNotExist) || !strings.Contains(err.Error(), path) || strings.Contains(err.Error(), temporaryPrefix) {
		t.Errorf("got %v", err)
	}
}

func TestLinksPermissionsAndDevicesStay(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("these are Unix's")
	}
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("private", []byte("old"), 0o600))
	must(t, os.Symlink("private", "link"))
	must(t, WriteBytes("link", []byte("new")))
	wantContent(t, "private", "new")
	if info, err := os.Stat("private"); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info.Mode(), err)
	}
	if _, err := os.Readlink("link"); err != nil {
		t.Error(err)
	}
	if runtime.GOOS != "linux" {
		return
	}
	reader, writer, err := os.Pipe()
	must(t, err)
	defer reader.Close()
	must(t, WriteBytes(fmt.Sprint("/dev/fd/", writer.Fd()), []byte("piped")))
	writer.Close()
	if got, _ := io.ReadAll(reader); string(got) != "piped" {
		t.Errorf("the pipe got %q", got)
	}
}

func TestOnlyOldTemporariesAreRemoved(t *testing.T) {
	t.Chdir(t.TempDir())
	old, recent, users := temporaryPrefix+rand.Text(), temporaryPrefix+rand.Text(), temporaryPrefix+"notes"
	for _, name := range []string{old, recent, users} {
		must(t, os.WriteFile(name, nil, 0o666))
	}
	yesterday := time.Now().Add(-24 * time.Hour)
	must(t, os.Chtimes(old, yesterday, yesterday))
	must(t, os.Chtimes(users, yesterday, yesterday))
	RemoveAbandoned(".")
	wantFiles(t, recent, users)
}
