package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pihost/pihost/internal/cachedir"
	"github.com/pihost/pihost/internal/outfile"
	"github.com/pihost/pihost/internal/plain"
	"github.com/pihost/pihost/internal/toolchain"
)

func init() { commands = append(commands, newBuildCommand) }

type buildFlags struct{ output, arch string }

func newBuildCommand() *cobra.Command {
	var f buildFlags
	cmd := &cobra.Command{
		Use:   "build [flags] [SOURCE]",
		Short: "Build a guest into .wasm, or a kernel into PTX",
		Long: `Build SOURCE, which is the current folder by default.

A folder, or a Go, C, C++ or Rust file, becomes NAME.wasm in the current folder.
The PTX of each .cu file beside it is first brought up to date.
A .cu file becomes a .ptx file beside it.

Nothing that the source supplies is run, but the compilers can read your files.
pihost doctor lists the compilers that are installed.`,
		Example: `  pihost build hello
  pihost build -o guest.wasm main.c
  pihost build --arch sm_90 kernel.cu`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.build(cmd, append(args, ".")[0]) },
	}
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "write the result to `FILE`")
	cmd.Flags().StringVar(&f.arch, "arch", "", "build kernels for the GPU architecture `ARCH`, such as sm_90 (default: the compiler's most portable)")
	return cmd
}

func (f *buildFlags) build(cmd *cobra.Command, source string) error {
	builder := newBuilder()
	builder.Arch = f.arch
	build, path := builder.Guest, moduleName(source)
	if filepath.Ext(source) == toolchain.KernelSuffix {
		build, path = builder.Kernel, toolchain.PTXPath(source)
	}
	if f.output != "" && (filepath.Ext(f.output) == toolchain.KernelSuffix || toolchain.IsSource(f.output)) {
		return fmt.Errorf("the output %s is a folder or source code", f.output)
	}
	result, err := build(cmd.Context(), source)
	if err != nil {
		return err
	}
	if f.output != "" {
		return outfile.Write(f.output, result)
	}
	if err := toolchain.WriteBeside(path, result); err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), plain.Line(path))
	return err
}

// moduleName is the default for what a source is built into.
func moduleName(source string) string {
	if absolute, err := filepath.Abs(source); err == nil {
		source = absolute
	}
	name := filepath.Base(source)
	if info, err := os.Stat(source); err == nil && !info.IsDir() {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	return name + ".wasm"
}

func newBuilder() *toolchain.Builder {
	return &toolchain.Builder{CacheDir: cachedir.Root(os.Getenv(cacheVariable)), Note: sayText}
}
