// Package outfile writes the files that a command's flags name.
package outfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// Write replaces the file at path all at once, so that a failure leaves the
// old content. It follows a link, and writes straight to a device or a pipe.
func Write(path string, content []byte) (err error) {
	switch info, _ := os.Stat(path); {
	case ownStream(info) != nil:
		_, err = ownStream(info).Write(content)
	case info != nil && !info.Mode().IsRegular():
		err = os.WriteFile(path, content, 0o666)
	default:
		target := resolve(path)
		err = renameio.WriteFile(target, content, 0o666, renameio.WithTempDir(filepath.Dir(target)))
	}
	return explain(path, err)
}

// Check returns the error that [Write] is bound to give, so that a long job need not be lost to it.
func Check(path string) error {
	switch info, _ := os.Stat(path); {
	case info != nil && info.IsDir():
		return explain(path, unix.EISDIR)
	case info != nil && !info.Mode().IsRegular(), ownStream(info) != nil:
		return nil
	}
	return explain(path, unix.Access(filepath.Dir(resolve(path))+"/", unix.W_OK))
}

// ownStream returns stdout or stderr if it goes to the file, as /dev/stdout does
// after a redirection. Replacing that file would lose what has been printed to it.
func ownStream(file fs.FileInfo) *os.File {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && os.SameFile(file, info) {
			return stream
		}
	}
	return nil
}

func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// explain names the user's file, and not the temporary one.
func explain(path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
