package profile_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/pihost/pihost/plugins/cuda/driver"
	"github.com/pihost/pihost/plugins/mock/profile"
	"github.com/pihost/pihost/plugins/mock/sim"
)

func load(t *testing.T, name string) *profile.Profile {
	t.Helper()
	p, err := profile.Load(name)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestBuiltInProfiles(t *testing.T) {
	// Concurrent managed access, pageable access, and native host atomics.
	want := map[string][3]int{
		"h100-linux": {1, 0, 0}, "gtx1660-windows": {0, 0, 0}, "rtx2080-opencl-twin": {1, 0, 0}, "sm75-hmm": {1, 1, 0},
		"gh200": {1, 1, 1}, "maxwell-linux": {0, 0, 0}, "jetson-orin": {0, 0, 0}, "two-gpus": {1, 0, 0},
	}
	if names := profile.Names(); len(names) != len(want) || !slices.Contains(names, profile.Default) {
		t.Errorf("the profiles are %v", names)
	}
	for name, flags := range want {
		p := load(t, strings.ToUpper(name))
		a := p.Devices[0].Attributes
		if got := [3]int{a[driver.AttrConcurrentManagedAccess], a[driver.AttrPageableMemoryAccess], a[driver.AttrHostNativeAtomicSupported]}; got != flags {
			t.Errorf("%s has %v, want %v", name, got, flags)
		}
		if p.Summary == "" || p.Source == "" {
			t.Errorf("%s lacks a summary or a source", name)
		}
	}
}

func TestACaptureImitatesItsMachine(t *testing.T) {
	for _, name := range profile.Names() {
		original := load(t, name)
		original.Devices[0].Name += ` "quoted" \ 'é' # = True`
		text, err := profile.Capture(sim.New(original, sim.Config{}))
		if err != nil {
			t.Fatal(err)
		}
		captured, err := profile.Parse([]byte(text))
		if err != nil {
			t.Fatalf("%s: %v\n%s", name, err, text)
		}
		for i := range original.Devices {
			original.Devices[i].Measured, original.Devices[i].Assumed = []string{"all"}, nil
		}
		if captured.CUDA != original.CUDA || !reflect.DeepEqual(captured.Devices, original.Devices) {
			t.Errorf("%s became\n%s", name, text)
		}
	}
}

const clean = `format = 1
cuda_version = "12.4"
[[device]]
name = "Card"
compute_capability = "7.5"
memory = "6 GiB"
measured = ["memory"]
[device.attributes]
concurrent_managed_access = false
multiprocessor_count = 22
[opencl_twin]
name = "Twin"
targets = ["spir64"]
context_error = -30
`

func TestEditedFilesReadLikeCleanOnes(t *testing.T) {
	want, err := profile.Parse([]byte(clean))
	if err != nil {
		t.Fatal(err)
	}
	if d := want.Devices[0]; d.Memory != 6<<30 || d.Attributes[driver.AttrMultiprocessorCount] != 22 || d.Attributes[driver.AttrConcurrentManagedAccess] != 0 || d.Attributes[driver.AttrWarpSize] != 32 {
		t.Fatalf("the device is %+v", d)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, text := range map[string]string{
		"comments":       replace("\n", " # a note\n\n"),
		"CRLF and a BOM": "\ufeff" + replace("\n", "\r\n"),
		"UTF-16":         utf16,
		"letter case":    replace("false", "FALSE", "GiB", "gib", `"memory"`, `"Memory"`, "spir64", "SPIR64", "multiprocessor_count", "MULTIPROCESSOR_COUNT"),
		"bare numbers":   replace(`"7.5"`, "7.5", `"12.4"`, "12.4", `"6 GiB"`, "6_442_450_944", "false", "0"),
		"another unit":   replace("6 GiB", "6144MiB"),
	} {
		if got, err := profile.Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"format = 1", "format = 2", "line 1: the file has format 2"},
		{`cuda_version = "12.4"`, "", "line 1: cuda_version is missing"},
		{`name = "Card"`, "", "line 3: name is missing"},
		{`"Card"`, `"Card\u001b[2J"`, "line 4: name must be one line"},
		{`"Card"`, `Card`, "line 4: "},
		{`"7.5"`, `"sm_75"`, `line 5: "sm_75" is not a version`},
		{`"7.5"`, `75`, `line 5: "75" is not a version`},
		{`"6 GiB"`, `"6 GB"`, `line 6: "6 GB" is not a size`},
		{`"6 GiB"`, `6`, "line 6: memory is 6 B"},
		{`"6 GiB"`, `-6`, "line 6: "},
		{`"6 GiB"`, `"99999999 TiB"`, "line 6: "},
		{`measured = ["memory"]`, `measured = ["speed"]`, `line 7: measured names "speed"`},
		{`measured = ["memory"]`, `peers = [0]`, "line 7: peer 0 is not another device"},
		{`measured = ["memory"]`, `atomic_peers = [1]`, "line 7: atomic peer 1 is not in peers"},
		{`measured`, `measure`, "line 7: unknown key"},
		{"= false", `= "no"`, "line 9: concurrent_managed_access takes true or false"},
		{"multiprocessor_count", "multiprocessors", `line 10: unknown attribute "multiprocessors"`},
		{"= 22", "= 0", "line 10: multiprocessor_count takes a whole number from 1"},
		{"multiprocessor_count = 22", "Concurrent_Managed_Access = true", "line 10: concurrent_managed_access is given twice"},
		{"-30", "0", "line 14: context_error must be a PI error"},
	} {
		_, err := profile.Parse([]byte(strings.Replace(clean, c.from, c.to, 1)))
		if err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.to, err, c.want)
		}
	}
}

func TestReadNamesTheCause(t *testing.T) {
	path := filepath.Join(t.TempDir(), "mine.toml")
	if _, err := profile.Read(path); err == nil || !strings.Contains(err.Error(), "neither a file nor one of gh200, ") {
		t.Errorf("a missing file: %v", err)
	}
	if err := os.WriteFile(path, []byte("format = 1\ncuda_version = 12.4\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := profile.Read(path); err == nil || !strings.Contains(err.Error(), path+": line 1: a profile has 1 to 64 [[device]] tables") {
		t.Errorf("a file with no device: %v", err)
	}
}

func BenchmarkStartDriver(b *testing.B) {
	for b.Loop() {
		p, _ := profile.Load(profile.Default)
		sim.New(p, sim.Config{})
	}
}
