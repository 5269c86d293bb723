package serve

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pihost/pihost/internal/confine"
)

// Access lists the files that a backend needs once it has a guest, as patterns
// of [filepath.Glob]. A folder includes all beneath it.
type Access struct {
	Read []string
	// Write is for devices, and files that a driver must change.
	Write []string
	// BesideLibraries can be read in the folder of each shared library that the
	// factory has loaded. It is for a driver that may be installed anywhere.
	BesideLibraries []string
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
	return confine.Files{Read: append(expand(a.Read), a.besideLibraries()...), Write: expand(a.Write)}
}

func (a Access) besideLibraries() (paths []string) {
	if len(a.BesideLibraries) == 0 {
		return nil
	}
	mappings, _ := os.ReadFile("/proc/self/maps")
	seen := map[string]bool{}
	for line := range strings.Lines(string(mappings)) {
		_, path, _ := strings.Cut(line, " /")
		folder, name := filepath.Split("/" + path)
		covered := slices.ContainsFunc(a.Read, func(read string) bool { return strings.HasPrefix(folder, read+"/") })
		if !strings.Contains(name, ".so") || seen[folder] || covered {
			continue
		}
		seen[folder] = true
		for _, pattern := range a.BesideLibraries {
			names, _ := fs.Glob(os.DirFS(folder), pattern)
			for _, name := range names {
				paths = append(paths, folder+name)
			}
		}
	}
	return paths
}
