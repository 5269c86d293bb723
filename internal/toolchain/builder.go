package toolchain

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/pihost/pihost/internal/cachedir"
	"github.com/pihost/pihost/internal/sdk"
)

// Builder builds guests and kernels.
type Builder struct {
	// CacheDir, an absolute path, keeps what makes the next build of a source quick. If it is empty, nothing is kept.
	CacheDir string
	// Arch is the GPU architecture for kernels, such as sm_80. The default suits the most GPUs.
	Arch string
	// Note gets warnings, which may hold text of the source's, and word of each kernel that is rebuilt.
	Note func(text string)
}

// Guest builds a folder or a file into a module, after bringing its kernels' PTX up to date.
func (b *Builder) Guest(ctx context.Context, path string) (module []byte, err error) {
	s, err := openSource(path)
	if err != nil {
		return nil, err
	}
	if err := b.refreshKernels(ctx, s); err != nil {
		return nil, err
	}
	work, release, err := b.workspace(s)
	if err != nil {
		return nil, err
	}
	defer release()
	out := filepath.Join(work, "guest.wasm") // as rustc names it
	switch s.language {
	case sdk.Go:
		err = b.buildGo(ctx, s, work, out)
	case sdk.C:
		err = b.buildC(ctx, s, work, out)
	case sdk.Rust:
		err = b.buildRust(ctx, s, work)
	}
	if err != nil {
		return nil, err
	}
	return os.ReadFile(out)
}

// workspace returns a folder that no other build is using. It is the same for
// each build of a source, since its path ends up in the module, whose hash
// finds the compiled code.
func (b *Builder) workspace(s source) (dir string, release func(), err error) {
	if b.CacheDir != "" {
		dir = cachedir.Use(b.CacheDir, []byte("build\x00"+s.files[0]))
		if os.MkdirAll(dir, 0o700) == nil {
			if release, err = lockedfile.MutexAt(filepath.Join(dir, "lock")).Lock(); err == nil {
				return dir, release, nil
			}
		}
	}
	return scratch()
}

func scratch() (dir string, remove func(), err error) {
	if dir, err = os.MkdirTemp("", "pihost-build-"); err == nil {
		dir, err = filepath.Abs(dir)
	}
	return dir, func() { _ = os.RemoveAll(dir) }, err
}

// carriedSDK writes pihost's own copy of an SDK into a workspace.
func carriedSDK(language sdk.Language, work string) (dir string, err error) {
	dir = filepath.Join(work, sdk.Folder)
	return dir, sdk.Of(language).Write(dir)
}

func (b *Builder) compile(cmd *exec.Cmd) error {
	warnings, err := compile(cmd)
	if warnings != "" {
		b.Note(warnings)
	}
	return err
}
