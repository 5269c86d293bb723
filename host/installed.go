package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// backendPrefix starts the name of a backend's program.
const backendPrefix = "pihost-backend-"

// backendFolders are searched in order. A relative one would pick up a program from whatever folder the user is in.
func backendFolders() []string {
	var folders []string
	if program, err := os.Executable(); err == nil {
		folders = []string{filepath.Dir(program)}
	}
	folders = slices.Concat(folders, filepath.SplitList(os.Getenv("PIHOST_BACKEND_PATH")), filepath.SplitList(os.Getenv("PATH")))
	return slices.DeleteFunc(folders, func(folder string) bool { return !filepath.IsAbs(folder) })
}

// Installed lists, in order, the names that [Config.Backends] can hold on this machine.
func Installed() []string {
	names := []string{Mock}
	for _, folder := range backendFolders() {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if name, isBackend := strings.CutPrefix(entry.Name(), backendPrefix); isBackend {
				if _, err := backendCommand(name); err == nil {
					names = append(names, name)
				}
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
