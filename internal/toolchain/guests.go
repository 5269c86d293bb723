package toolchain

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/pihost/pihost/internal/sdk"
)

func (b *Builder) buildGo(ctx context.Context, s source, work, out string) error {
	compiler, err := FindGo(ctx)
	if err != nil {
		return err
	}
	args := []string{"-C", s.project, "build", "-o", out}
	if !inGoModule(s.project) {
		overlay, err := lendGoModule(s.project, work)
		if err != nil {
			return err
		}
		args = append(args, "-overlay", overlay)
	}
	target := "."
	if !s.whole {
		target = s.files[0]
	}
	// Without the build mode, a package that is not main would be written as an archive.
	return b.compile(command(ctx, compiler.Path, append(args, "-buildmode=exe", target)...))
}

func inGoModule(dir string) bool {
	parent := filepath.Dir(dir)
	return exists(filepath.Join(dir, "go.mod")) || parent != dir && inGoModule(parent)
}

// lendGoModule returns an overlay in which dir has a go.mod that leads to pihost's own copy of the SDK.
func lendGoModule(dir, work string) (overlay string, err error) {
	library, err := carriedSDK(sdk.Go, work)
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(map[string]map[string]string{"Replace": {filepath.Join(dir, "go.mod"): filepath.Join(work, "lent.mod")}})
	if err != nil {
		return "", err
	}
	return filepath.Join(work, "overlay.json"), sdk.Files{"overlay.json": text, "lent.mod": sdk.GoMod("guest", strconv.Quote(library))}.Write(work)
}

func (b *Builder) buildC(ctx context.Context, s source, work, out string) (err error) {
	dialect := plainC
	var inputs []string
	for _, file := range s.files {
		language := "c"
		if filepath.Ext(file) != ".c" {
			language, dialect = "c++", cxx
		}
		inputs = append(inputs, "-x", language, file)
	}
	include, found := s.ownSDK("pi.h")
	if !found {
		if include, err = carriedSDK(sdk.C, work); err != nil {
			return err
		}
	}
	// Findings name source lines from the debug information.
	flags := []string{"-O2", "-g", "-Wno-c23-extensions", "-I", include, "-o", out}
	build := func(clang string) error {
		return b.compile(command(ctx, clang, slices.Concat(dialect.flags, flags, inputs)...))
	}
	// Finding a clang that works takes as long as a small build, so the likeliest is simply tried.
	var tried string
	if all := clangs(); len(all) > 0 {
		tried = all[0]
		if err = build(tried); err == nil {
			return nil
		}
	}
	switch clang, missing := dialect.find(ctx); {
	case missing != nil:
		return missing
	case clang.Path != tried:
		return build(clang.Path)
	}
	return err
}
