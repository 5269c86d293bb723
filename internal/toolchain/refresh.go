package toolchain

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/google/renameio/v2"
)

// stampPrefix starts the PTX that pihost builds. A checkout or a copy leaves
// files' times in any order, so they only decide for PTX from elsewhere.
const stampPrefix = "// Built by pihost from source with the digest "

// refreshKernels rebuilds the PTX of each CUDA file beside a guest that has
// changed since. A lone file has only the kernels whose PTX it names.
func (b *Builder) refreshKernels(ctx context.Context, s source) error {
	files, err := filesIn(s.folder())
	if err != nil {
		return err
	}
	guest, err := readSource(s.files[0])
	if err != nil {
		return err
	}
	for _, kernel := range files {
		if filepath.Ext(kernel) == KernelSuffix && (s.whole || bytes.Contains(guest, []byte(filepath.Base(PTXPath(kernel))))) {
			if err := b.refreshKernel(ctx, kernel); err != nil {
				return fmt.Errorf("cannot bring %s up to date: %w", filepath.Base(PTXPath(kernel)), err)
			}
		}
	}
	return nil
}

func (b *Builder) refreshKernel(ctx context.Context, kernel string) error {
	path, maybeFresh := PTXPath(kernel), false
	if info, err := os.Stat(path); err == nil && b.Arch == "" {
		old, _ := readSource(path)
		stamp, changed := surveyKernel(kernel)
		maybeFresh = !bytes.HasPrefix(old, []byte(stampPrefix))
		if bytes.HasPrefix(unixLines(old), []byte(stamp)) || maybeFresh && !changed.After(info.ModTime()) {
			return nil
		}
	}
	ptx, err := b.Kernel(ctx, kernel)
	if _, missing := errors.AsType[*MissingError](err); missing && maybeFresh {
		b.Note(fmt.Sprintf("warning: using %s, though %s is newer, because %v", filepath.Base(path), filepath.Base(kernel), err))
		return nil
	}
	if err == nil {
		err = WriteBeside(path, ptx)
	}
	if err == nil {
		b.Note("rebuilt " + filepath.Base(path))
	}
	return err
}

// WriteBeside replaces a file that the user has not named. It replaces a link
// too, where following one that came with the source could overwrite anything.
func WriteBeside(path string, content []byte) error {
	return renameio.WriteFile(path, content, 0o666, renameio.WithTempDir(filepath.Dir(path)))
}

// surveyKernel reads a file and those that it includes in quotes. It returns
// the first line for their PTX, and when the newest was changed.
func surveyKernel(path string) (stamp string, changed time.Time) {
	includes := regexp.MustCompile(`#\s*include\s*"([^"\n]+)"`)
	hash, seen := sha256.New(), map[string]bool{}
	for pending := []string{path}; len(pending) > 0; pending = pending[1:] {
		target, _ := filepath.EvalSymlinks(pending[0])
		info, err := os.Stat(target)
		if err != nil || seen[target] {
			continue // the compiler finds it elsewhere, or says that it cannot
		}
		if seen[target] = true; info.ModTime().After(changed) {
			changed = info.ModTime()
		}
		text, _ := readSource(target)
		text = unixLines(text)
		fmt.Fprintf(hash, "%d %s", len(text), text)
		for _, include := range includes.FindAllSubmatch(text, -1) {
			name := string(include[1])
			if !filepath.IsAbs(name) {
				name = filepath.Dir(pending[0]) + "/" + name
			}
			pending = append(pending, name)
		}
	}
	return fmt.Sprintf("%s%.16x\n", stampPrefix, hash.Sum(nil)), changed
}

// unixLines undoes what git may do to text on checkout.
func unixLines(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }
