package host

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

var errNotInstalled = errors.New("not installed")

// backendCommand returns the command for an entry of [Config.Backends].
func backendCommand(backend string) (*exec.Cmd, error) {
	if backend == Mock {
		return self(Mock), nil
	}
	if strings.Contains(backend, "/") {
		path, err := exec.LookPath(backend)
		return exec.Command(path), err
	}
	var folders []string
	if program, err := os.Executable(); err == nil {
		folders = []string{filepath.Dir(program)}
	}
	name := "pihost-backend-" + backend
	for _, folder := range slices.Concat(folders, filepath.SplitList(os.Getenv("PIHOST_BACKEND_PATH")), filepath.SplitList(os.Getenv("PATH"))) {
		// A relative entry would pick up a program from whatever folder the user is in.
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil && filepath.IsAbs(folder) {
			return exec.Command(path), nil
		}
	}
	return nil, fmt.Errorf("%w: %s is not beside this program, in PIHOST_BACKEND_PATH or on PATH", errNotInstalled, name)
}
