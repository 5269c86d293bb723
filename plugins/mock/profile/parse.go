package profile

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/pihost/pihost/internal/tomlfile"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

const (
	format = 1

	maxDevices           = 64
	minMemory, maxMemory = 1 << 20, 1 << 40

	// everyKey stands for all of a device's keys in its measured or assumed list.
	everyKey = "all"
)

// document is a profile as its file spells it.
type document struct {
	tomlfile.Header
	Summary      string        `toml:"summary"`
	Source       string        `toml:"source"`
	CUDA         any           `toml:"cuda_version"`
	PlatformName string        `toml:"platform_name"`
	Devices      []deviceTable `toml:"device"`
	Twin         *Twin         `toml:"opencl_twin"`
}

type deviceTable struct {
	Name        string          `toml:"name"`
	Capability  any             `toml:"compute_capability"`
	Memory      any             `toml:"memory"`
	Peers       []driver.Device `toml:"peers"`
	AtomicPeers []driver.Device `toml:"atomic_peers"`
	Measured    []string        `toml:"measured"`
	Assumed     []string        `toml:"assumed"`
	Attributes  map[string]any  `toml:"attributes"`
}

// Parse reads a profile. An error names the line at fault.
func Parse(text []byte) (*Profile, error) {
	var doc document
	file, err := tomlfile.Decode(text, format, &doc)
	if err != nil {
		return nil, err
	}
	top := table{file: file}
	cuda := top.version("cuda_version", doc.CUDA)
	top.oneLine("summary", doc.Summary)
	top.oneLine("platform_name", doc.PlatformName)
	if len(doc.Devices) == 0 || len(doc.Devices) > maxDevices {
		top.refuse(fmt.Sprintf("device.%d", maxDevices), "a profile has 1 to %d [[device]] tables, not %d", maxDevices, len(doc.Devices))
	}
	p := &Profile{Summary: doc.Summary, Source: strings.TrimSpace(doc.Source), CUDA: cuda, PlatformName: doc.PlatformName, Twin: doc.Twin}
	for i := 0; i < len(doc.Devices) && top.err == nil; i++ {
		top.path = fmt.Sprintf("device.%d.", i)
		p.Devices = append(p.Devices, top.device(doc.Devices[i], driver.Device(i), len(doc.Devices)))
	}
	if doc.Twin != nil {
		top.path = "opencl_twin."
		top.twin(doc.Twin)
	}
	if top.err != nil {
		return nil, top.err
	}
	return p, nil
}

// table checks the values of the table at path, and keeps the first mistake.
type table struct {
	file tomlfile.File
	path string
	err  error
}

func (t *table) refuse(key, format string, args ...any) {
	if t.err == nil {
		t.err = t.file.Errorf(t.path+key, format, args...)
	}
}

func (t *table) require(key string, present bool) {
	if !present {
		t.refuse(key, "%s is missing or empty", key)
	}
}

// oneLine checks text that pihost prints.
func (t *table) oneLine(key, text string) {
	if strings.ContainsFunc(text, unicode.IsControl) {
		t.refuse(key, "%s must be one line with no control characters", key)
	}
}

func (t *table) device(d deviceTable, self driver.Device, count int) Device {
	t.require("name", d.Name != "")
	t.oneLine("name", d.Name)
	capability, memory := t.version("compute_capability", d.Capability), t.size("memory", d.Memory)
	if memory < minMemory || memory > maxMemory {
		t.refuse("memory", "memory is %s, and must be from 1 MiB to 1 TiB", memory)
	}
	for i, peer := range d.Peers {
		if peer < 0 || int(peer) >= count || peer == self {
			t.refuse(fmt.Sprintf("peers.%d", i), "peer %d is not another device; this is device %d of 0 to %d", peer, self, count-1)
		}
	}
	for i, peer := range d.AtomicPeers {
		if !slices.Contains(d.Peers, peer) {
			t.refuse(fmt.Sprintf("atomic_peers.%d", i), "atomic peer %d is not in peers", peer)
		}
	}
	values := t.attributes(d.Attributes)
	values[driver.AttrComputeCapabilityMajor] = capability.Major
	values[driver.AttrComputeCapabilityMinor] = capability.Minor
	return Device{
		Name: d.Name, Memory: uint64(memory), Attributes: values, Peers: d.Peers, AtomicPeers: d.AtomicPeers,
		Measured: t.keyList("measured", d.Measured), Assumed: t.keyList("assumed", d.Assumed),
	}
}

func findAttribute(name string) (attribute, bool) {
	i := slices.IndexFunc(attributes, func(a attribute) bool { return strings.EqualFold(a.name, name) })
	if i < 0 {
		return attribute{}, false
	}
	return attributes[i], true
}

func (t *table) attributes(given map[string]any) map[driver.Attribute]int {
	values := make(map[driver.Attribute]int, len(attributes)+2)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		key := "attributes." + name
		a, known := findAttribute(name)
		if !known {
			t.refuse(key, "unknown attribute %q", name)
			break
		}
		if _, twice := values[a.id]; twice {
			t.refuse(key, "%s is given twice", a.name)
		}
		number, valid := given[name].(int64)
		if flag, isBool := given[name].(bool); isBool && a.isFlag() {
			if valid = true; flag {
				number = 1
			}
		}
		if valid = valid && number >= int64(a.least) && number <= int64(a.most); !valid && a.isFlag() {
			t.refuse(key, "%s takes true or false, with no quotes", a.name)
		} else if !valid {
			t.refuse(key, "%s takes a whole number from %d to %d, with no quotes", a.name, a.least, a.most)
		}
		values[a.id] = int(number)
	}
	for _, a := range attributes {
		if _, set := values[a.id]; !set {
			values[a.id] = a.usual
		}
	}
	return values
}

// keyList checks a list of a device's keys, and returns it in lower case.
func (t *table) keyList(list string, keys []string) []string {
	var lower []string
	for i, key := range keys {
		key = strings.ToLower(strings.TrimSpace(key))
		_, known := findAttribute(key)
		if !known && !slices.Contains([]string{everyKey, "name", "compute_capability", "memory", "peers", "atomic_peers"}, key) {
			t.refuse(fmt.Sprintf("%s.%d", list, i), "%s names %q, which is not a key of a device", list, key)
		}
		lower = append(lower, key)
	}
	return lower
}

func (t *table) twin(twin *Twin) {
	t.require("name", twin.Name != "")
	t.oneLine("name", twin.Name)
	t.oneLine("version", twin.Version)
	t.oneLine("device_version", twin.DeviceVersion)
	t.oneLine("driver_version", twin.DriverVersion)
	for i, target := range twin.Targets {
		t.oneLine("targets", target)
		twin.Targets[i] = strings.ToLower(strings.TrimSpace(target))
	}
	if twin.ContextError >= 0 {
		t.refuse("context_error", "context_error must be a PI error, such as -30: the mock runs nothing on a twin")
	}
}
