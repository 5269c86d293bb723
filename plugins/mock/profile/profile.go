// Package profile reads and writes the files that describe a machine for the
// mock to imitate. docs/profiles.md describes the format.
package profile

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/pihost/pihost/internal/tomlfile"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

// Default names the profile that the mock imitates unless it is given another.
const Default = "h100-linux"

// Profile is a machine.
type Profile struct {
	// Summary is one line. Source says where the values come from.
	Summary, Source string
	// CUDA is the newest version that the driver supports.
	CUDA Version
	// PlatformName, unless empty, replaces the CUDA backend's own.
	PlatformName string
	Devices      []Device
	// Twin is nil unless the GPUs are listed a second time.
	Twin *Twin
}

// Device is one GPU.
type Device struct {
	Name string
	// Memory is in bytes.
	Memory uint64
	// Attributes has every attribute that the simulated driver knows.
	Attributes map[driver.Attribute]int
	// Peers lists the devices whose memory this one can reach, and AtomicPeers
	// those of them on which its atomics work.
	Peers, AtomicPeers []driver.Device
	// Measured names the keys whose values were read from such a device, and
	// Assumed those that no source confirms. The rest come from documents.
	Measured, Assumed []string
}

// Twin is an OpenCL platform with the same GPUs, listed before the CUDA one.
type Twin struct {
	Name          string   `toml:"name"`
	Version       string   `toml:"version"`
	DeviceVersion string   `toml:"device_version"`
	DriverVersion string   `toml:"driver_version"`
	Targets       []string `toml:"targets"`
	// ContextError is the PI result of creating a context on it.
	ContextError int32 `toml:"context_error"`
}

//go:embed builtin/*.toml
var builtin embed.FS

// Names lists the built-in profiles, in alphabetical order.
func Names() []string {
	entries, _ := builtin.ReadDir("builtin") // the folder is embedded
	var names []string
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".toml"))
	}
	return names
}

// Read returns the text of the built-in profile with that name, in any letter
// case, or else of the file at that path. The text is a valid profile.
func Read(nameOrPath string) ([]byte, error) {
	if text, err := builtin.ReadFile("builtin/" + strings.ToLower(nameOrPath) + ".toml"); err == nil {
		return text, nil
	}
	text, err := tomlfile.Read(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("profile %q is neither a file nor one of %s", nameOrPath, strings.Join(Names(), ", "))
	}
	if err != nil {
		return nil, fmt.Errorf("profile: %w", err)
	}
	if _, err := Parse(text); err != nil {
		return nil, fmt.Errorf("profile %s: %w", nameOrPath, err)
	}
	return text, nil
}

// Load is [Read] followed by [Parse].
func Load(nameOrPath string) (*Profile, error) {
	text, err := Read(nameOrPath)
	if err != nil {
		return nil, err
	}
	return Parse(text)
}
