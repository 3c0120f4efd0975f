package npy

import (
	"archive/zip"
	"io"
	"slices"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// ErrExpands reports compressed content past [MaxUnpacked].
var ErrExpands = badinput.Errorf("it expands to over 256 MiB and over 300 times its size, which is the limit; if it is real data, unpack it first")

// MaxUnpacked is the most that a compressed file of the given size may expand to.
func MaxUnpacked(packed int64) int64 { return max(256<<20, 300*packed) }

// Unpack returns a member of a .npz archive of size bytes. It first shows the
// member's length to allow, which may refuse it.
func Unpack(archive *zip.Reader, name string, size int64, allow func(length int64) error) ([]byte, error) {
	at := slices.IndexFunc(archive.File, func(member *zip.File) bool { return member.Name == name })
	if at < 0 {
		return nil, badinput.Errorf("the archive has no %s", name)
	}
	member := archive.File[at]
	if member.UncompressedSize64 > uint64(MaxUnpacked(size)) {
		return nil, ErrExpands
	}
	if err := allow(int64(member.UncompressedSize64)); err != nil {
		return nil, err
	}
	content := make([]byte, member.UncompressedSize64)
	r, err := member.Open()
	if err == nil {
		defer r.Close()
		_, err = io.ReadFull(r, content)
	}
	if err == nil {
		_, err = io.Copy(io.Discard, r) // the checksum is tested at the end
	}
	if err != nil {
		return nil, badinput.Errorf("%s in the archive is damaged: %w", name, err)
	}
	return content, nil
}
