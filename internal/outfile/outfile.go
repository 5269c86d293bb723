// Package outfile writes the files that a command's flags name.
package outfile

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Write replaces the file at path all at once, so that a failure leaves the
// old content. It follows a link, and writes straight to a device or a pipe.
func Write(path string, content []byte) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, content, 0o666)
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		target = path
	}
	if err := renameio.WriteFile(target, content, 0o666, renameio.WithTempDir(filepath.Dir(target))); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
