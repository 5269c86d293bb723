package serve

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/pihost/pihost/internal/confine"
)

// Access lists the files that a backend needs once it has a guest, as patterns
// of [filepath.Glob]. A folder includes all beneath it.
type Access struct {
	Read []string
	// Write is for devices, and files that a driver must change.
	Write []string
}

// Libraries returns the patterns that let a driver load further shared libraries.
func Libraries() []string {
	searched := slices.DeleteFunc(filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	return append(searched, "/usr", "/lib", "/lib64", "/etc/ld.so.cache", "/nix/store")
}

func (a Access) files() confine.Files {
	expand := func(patterns []string) (paths []string) {
		for _, pattern := range patterns {
			matches, _ := filepath.Glob(pattern)
			paths = append(paths, matches...)
		}
		return paths
	}
	return confine.Files{Read: expand(a.Read), Write: expand(a.Write)}
}
