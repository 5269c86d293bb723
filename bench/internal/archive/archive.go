// Package archive is the form in which a GPU run travels: one tar file under zstd.
package archive

import (
	"archive/tar"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"
)

// Names in a bundle.
const (
	File     = "bundle.tar.zst"
	Manifest = "tests.json" // a list of [TestPackage]
	Guests   = "guests"     // the folder of guests that tests load
	Bench    = "bench"
)

// TestPackage is a package that has GPU tests.
type TestPackage struct {
	Dir    string // from the checkout's root
	Binary string
	// WithTargets names the tests and subtests that have subtests named gpu*. Other GPU tests are named TestGPU*.
	WithTargets []string
}

// window reaches back over several Go binaries, which share most of their code.
const window = 128 << 20

// Pack writes a folder to a file.
func Pack(file, dir string) error {
	out, err := os.Create(file)
	if err != nil {
		return err
	}
	defer out.Close()
	packer, err := zstd.NewWriter(out, zstd.WithWindowSize(window), zstd.WithEncoderLevel(zstd.SpeedBestCompression))
	if err != nil {
		return err
	}
	files := tar.NewWriter(packer)
	return errors.Join(files.AddFS(os.DirFS(dir)), files.Close(), packer.Close(), out.Close())
}

// Unpack is the inverse of [Pack].
func Unpack(file, dir string) error {
	in, err := os.Open(file)
	if err != nil {
		return err
	}
	defer in.Close()
	unpacker, err := zstd.NewReader(in)
	if err != nil {
		return err
	}
	defer unpacker.Close()
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for files := tar.NewReader(unpacker); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if header.Typeflag == tar.TypeDir {
			err = root.MkdirAll(filepath.Clean(header.Name), 0o755)
		} else if data, readErr := io.ReadAll(files); readErr != nil {
			err = readErr
		} else {
			err = root.WriteFile(header.Name, data, header.FileInfo().Mode().Perm())
		}
		if err != nil {
			return err
		}
	}
}
