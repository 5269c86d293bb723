// Package confine takes from a process, for good, all that a guest's code must
// not reach: files by Landlock, and the network, new programs and other
// processes by seccomp. Descriptors that are already open keep working.
package confine

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// Files is what a confined process may open. A folder includes all beneath it.
// Paths that do not exist are passed over.
type Files struct {
	Read []string
	// Write allows regular files and folders to be made, but no symbolic links.
	Write []string
}

// ErrUnsupported means that this kernel cannot confine a process.
var ErrUnsupported = errors.New("this kernel cannot confine a process")

// oldestLandlock (Linux 6.2) is the first that keeps a file from being truncated by name.
const oldestLandlock = 3

// Process confines every thread of this process, once. The extra system calls are allowed too.
func Process(files Files, extraCalls ...string) error {
	// Landlock comes first: before its version 8 it reaches the other threads by tkill, which the filter refuses.
	if err := restrictFiles(files); err != nil {
		return err
	}
	if err := filterCalls(extraCalls); err != nil {
		return fmt.Errorf("%w: seccomp: %w", ErrUnsupported, err)
	}
	return nil
}

// pinned keeps the folders of /proc open: a rule is tied to an inode, which procfs would make anew.
var pinned []*os.File

func restrictFiles(files Files) error {
	if err := Check(); err != nil {
		return err
	}
	const (
		readFile  = ll.AccessFSReadFile
		writeFile = readFile | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSIoctlDev
		readDir   = readFile | ll.AccessFSReadDir
		writeDir  = readDir | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSRefer |
			ll.AccessFSMakeReg | ll.AccessFSMakeDir | ll.AccessFSRemoveFile | ll.AccessFSRemoveDir
	)
	var rules []landlock.Rule
	allow := func(paths []string, ofFile, ofDir landlock.AccessFSSet) {
		for _, path := range paths {
			info, err := os.Stat(path)
			if err != nil {
				continue
			}
			if strings.HasPrefix(path, "/proc/") {
				file, _ := os.Open(path)
				pinned = append(pinned, file)
			}
			if info.IsDir() {
				rules = append(rules, landlock.PathAccess(ofDir, path).IgnoreIfMissing())
			} else {
				rules = append(rules, landlock.PathAccess(ofFile, path).IgnoreIfMissing())
			}
		}
	}
	allow(files.Read, readFile, readDir)
	allow(files.Write, writeFile, writeDir)
	// What later versions add, seccomp refuses as well.
	return landlock.V6.BestEffort().Restrict(rules...)
}
