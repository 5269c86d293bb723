package host

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

var errNotInstalled = errors.New("not installed")

// backendCommand returns the command for an entry of [Config.Backends].
func backendCommand(backend string) (*exec.Cmd, error) {
	if backend == Mock {
		return self(Mock), nil
	}
	if isListening(backend) {
		return standInCommand(backend)
	}
	if strings.Contains(backend, "/") {
		path, err := filepath.Abs(backend) // the process starts in another folder
		if err == nil {
			_, err = exec.LookPath(path)
		}
		return exec.Command(path), err
	}
	name := backendPrefix + backend
	for _, folder := range backendFolders() {
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return exec.Command(path), nil
		}
	}
	return nil, fmt.Errorf("%w: %s is not beside this program, in PIHOST_BACKEND_PATH or on PATH", errNotInstalled, name)
}

// checksumMark joins a backend's name or path to the SHA-256 of its program.
const checksumMark = "@sha256:"

// pinProgram checks a command's program, and makes it run the very file that
// was checked, which must stay open until it has started.
func pinProgram(cmd *exec.Cmd, checksum string) (*os.File, error) {
	program, err := os.Open(cmd.Path)
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	if _, err = io.Copy(hash, program); err == nil {
		if got := hex.EncodeToString(hash.Sum(nil)); !strings.EqualFold(got, checksum) {
			err = fmt.Errorf("the SHA-256 of %s is %s, not %s", cmd.Path, got, checksum)
		}
	}
	if err != nil {
		return nil, errors.Join(err, program.Close())
	}
	cmd.Path = fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), program.Fd())
	return program, nil
}
