package host

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pihost/pihost/internal/inject"
	"github.com/pihost/pihost/internal/limits"
	"github.com/pihost/pihost/internal/pitext"
	"github.com/pihost/pihost/internal/runner"
)

// job checks what concerns the guest.
func (c *Config) job(moduleSize int) (runner.Job, error) {
	job := runner.Job{
		ModuleSize: moduleSize, Args: c.Args, Limits: limits.Limits(c.Limits), Budgeted: c.Budget != nil, Unconfined: c.Unconfined,
		Options: c.Options, Filters: c.Filters, AspectTable: c.AspectTable, Trace: c.Trace != nil,
	}
	job.Options.Profile = nil
	job.Folder, job.Record, job.Timeline = c.Folder, c.Record != nil, c.Timeline != nil
	for _, text := range c.Inject {
		fault, err := inject.Parse(text)
		if err != nil {
			return job, err
		}
		job.Faults = append(job.Faults, fault)
	}
	for _, dir := range c.Dirs {
		mount, err := dir.mount()
		if err != nil {
			return job, fmt.Errorf("cannot give the guest a folder: %w", err)
		}
		job.Mounts = append(job.Mounts, mount)
	}
	if err := checkReadOnly(job.Mounts); err != nil {
		return job, err
	}
	if slices.ContainsFunc(c.Dirs, func(d Dir) bool { return filepath.IsLocal(d.Path) }) {
		job.Env = []string{"PWD=/"} // or Go would start in the first folder
	}
	for _, pair := range c.Env {
		if strings.IndexByte(pair, '=') < 1 {
			return job, fmt.Errorf("the variable %q is not KEY=VALUE", pair)
		}
		job.Env = append(job.Env, pair)
	}
	return job, nil
}

func (d Dir) mount() (runner.Mount, error) {
	info, err := os.Stat(d.Path)
	if err != nil {
		return runner.Mount{}, err
	}
	if !info.IsDir() {
		return runner.Mount{}, fmt.Errorf("%s is not a folder", d.Path)
	}
	path, err := filepath.Abs(d.Path)
	mount := runner.Mount{Host: path, Guest: path, ReadOnly: d.ReadOnly}
	if filepath.IsLocal(d.Path) {
		mount.Guest = filepath.Join("/", d.Path)
	}
	return mount, err
}

// checkReadOnly refuses a read-only folder that the guest could write through
// another, since Landlock's grants only add up.
func checkReadOnly(mounts []runner.Mount) error {
	for _, inner := range mounts {
		for _, outer := range mounts {
			if inner.ReadOnly && !outer.ReadOnly && isWithin(inner.Host, outer.Host) {
				return fmt.Errorf("%s cannot be read-only, because the guest may write all of %s", inner.Host, outer.Host)
			}
		}
	}
	return nil
}

func isWithin(inner, outer string) bool {
	inner, _ = filepath.EvalSymlinks(inner)
	outer, _ = filepath.EvalSymlinks(outer)
	path, err := filepath.Rel(outer, inner)
	return err == nil && filepath.IsLocal(path)
}

func (c *Config) checkModule(module []byte) error {
	switch limit := c.Limits.ModuleSize; {
	case Bytes(len(module)) > limit:
		return errors.New(limits.Past("the guest's file", limit, limits.ModuleSizeFlag))
	case len(module) > 0 && c.textName(module) != "":
	case !bytes.HasPrefix(module, []byte("\x00asm")):
		return fmt.Errorf("the guest is not a WebAssembly module: it starts with %q", module[:min(len(module), 8)])
	}
	return nil
}

func (c *Config) guestName() string {
	if len(c.Args) == 0 {
		return ""
	}
	return c.Args[0]
}

// textName is what messages call a module that is a .pi file. It is empty for any other.
func (c *Config) textName(module []byte) string {
	if bytes.HasPrefix(module, []byte("\x00asm")) || !pitext.Is(module) && !strings.HasSuffix(c.guestName(), ".pi") {
		return ""
	}
	return cmp.Or(c.guestName(), "guest.pi")
}
