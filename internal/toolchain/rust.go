package toolchain

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pihost/pihost/internal/sdk"
)

// buildRust calls rustc itself, since cargo runs build scripts and macros from the source.
func (b *Builder) buildRust(ctx context.Context, s source, work string) error {
	rustc, err := FindRust(ctx)
	if err != nil {
		return err
	}
	folder, found := s.ownSDK("src/lib.rs")
	if !found {
		if folder, err = carriedSDK(sdk.Rust, work); err != nil {
			return err
		}
	}
	// The names of the library's files differ in each release, and are much quicker to read than rustc's version.
	library, err := filesIn(rustc.library)
	if err != nil {
		return err
	}
	// Each crate's stamp covers the one before it.
	stamp := fmt.Sprint(rustc.Path, library)
	for _, crate := range []struct{ name, kind, root string }{{"pihost", "rlib", filepath.Join(folder, "src/lib.rs")}, {"guest", "bin", s.files[0]}} {
		args := slices.Concat(rustc.Flags, []string{
			"--edition=2021", "-Copt-level=2", "-Cdebuginfo=1", "--emit=link,dep-info", "--out-dir", work,
			"--crate-name", crate.name, "--crate-type", crate.kind, crate.root,
		})
		if crate.kind == "bin" {
			args = append(args, "--extern", "pihost="+filepath.Join(work, "libpihost.rlib"))
		}
		inputs, stampFile := filepath.Join(work, crate.name+".d"), filepath.Join(work, crate.name+".stamp")
		setting := fmt.Sprintf("%s %q", stamp, args)
		began := time.Now()
		stamp = stampOf(setting, inputs, began)
		if old, _ := os.ReadFile(stampFile); stamp != "" && string(old) == stamp {
			continue
		}
		_ = os.Remove(stampFile)
		if err := b.compile(command(ctx, rustc.Path, args...)); err != nil {
			return err
		}
		if stamp = stampOf(setting, inputs, began); stamp == "" {
			stamp = began.String() // which no later build will match
		}
		if err := os.WriteFile(stampFile, []byte(stamp), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// stampOf is a digest of a setting and of the files in rustc's list of what it
// read. It is empty if one cannot be read, or has changed since the build began.
func stampOf(setting, list string, began time.Time) string {
	rules, err := os.ReadFile(list)
	if err != nil {
		return ""
	}
	hash := sha256.New()
	fmt.Fprintln(hash, setting)
	for rule := range strings.Lines(string(rules)) {
		// Each input has a rule of its own, with nothing after the colon.
		path, isInput := strings.CutSuffix(strings.ReplaceAll(rule, `\ `, " "), ":\n")
		if !isInput {
			continue
		}
		text, err := readSource(path)
		if info, statErr := os.Stat(path); err != nil || statErr != nil || info.ModTime().After(began) {
			return ""
		}
		fmt.Fprintf(hash, "%q %d %s", path, len(text), text)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
