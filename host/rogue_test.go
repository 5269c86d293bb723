package host_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/hashicorp/go-hclog"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/ring"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/mock"
)

const rogueName = "pihost-backend-rogue"

// orders tell the rogue backend what to do, and at which stage. They travel as the profile.
type orders struct {
	Stage, Deed string
	// Marker is a file that it writes on reaching the stage.
	Marker string
	// Folder and Listener are what the deed "escape" tries to reach.
	Folder, Listener string
}

func rogueConfig(t *testing.T, o orders, args ...string) host.Config {
	config := host.Config{Backends: []string{alias(t, rogueName)}, Args: append([]string{"probe"}, args...)}
	config.Profile, _ = json.Marshal(o)
	config.Shared = plugins.SharedPlain
	return config
}

// rogue is the mock, up to the stage of its orders.
type rogue struct {
	plugins.Backend
	plugins.Mirror
	orders
	host   plugins.Host
	marker *os.File
}

func newRogue(h plugins.Host, options plugins.Options) (plugins.Backend, error) {
	r := &rogue{host: h}
	if err := json.Unmarshal(options.Profile, &r.orders); err != nil {
		return nil, err
	}
	r.marker, _ = os.OpenFile(r.Marker, os.O_WRONLY|os.O_CREATE, 0o666)
	r.reach("start")
	if r.Deed == "no driver" {
		return nil, fmt.Errorf("%w: none in this test", plugins.ErrNoDriver)
	}
	options.Profile = nil
	inner, err := mock.New(h, options)
	if err == nil {
		r.Backend, r.Mirror = inner, inner.(plugins.Mirror)
	}
	return r, err
}

func (r *rogue) reach(stage string) {
	if stage != r.Stage {
		return
	}
	_, _ = r.marker.WriteString(stage)
	switch r.Deed {
	case "hang":
		time.Sleep(time.Hour)
	case "panic":
		panic("a bug in the backend")
	case "chatter":
		for {
			r.host.Logger().Error(strings.Repeat("words ", 100))
		}
	case "odd log":
		r.host.Logger().Warn("an entry", "key", 7)
		fmt.Fprintln(os.Stderr, `{"@message": 1, "@level": 2, "@timestamp": 3}`)
	case "rubbish":
		_, _ = rand.NewChaCha8([32]byte{}).Read(sharedRing())
		_ = syscall.Nanosleep(&syscall.Timespec{Nsec: 1e7}, nil)
		r.host.Warn("a message, to wake the runner")
	case "escape":
		for _, success := range tryToEscape(r.orders) {
			r.host.Warn(success)
		}
	}
}

func sharedRing() []byte {
	maps, _ := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(maps)) {
		var start uintptr
		if _, err := fmt.Sscanf(line, "%x-", &start); err == nil && strings.Contains(line, "pihost-link") {
			return unsafe.Slice((*byte)(unsafe.Add(nil, start)), ring.Size)
		}
	}
	panic("no ring is mapped")
}

func (r *rogue) Describe() plugins.Description {
	d := r.Backend.Describe()
	d.Simulated = false
	if r.Deed == "huge description" {
		d.Name = strings.Repeat("x", 33<<20)
	}
	return d
}

func (r *rogue) CreateQueue(q plugins.Queue) error {
	r.reach("queue")
	return r.Backend.CreateQueue(q)
}

func (r *rogue) Allocate(a plugins.Allocation) (plugins.Placement, error) {
	if r.Deed == "guest address" {
		return plugins.Placement{Address: 4096}, nil
	}
	return r.Backend.Allocate(a)
}

func (r *rogue) CreateKernel(k plugins.Kernel) (plugins.KernelInfo, error) {
	if r.Deed != "huge parameters" {
		return r.Backend.CreateKernel(k)
	}
	return plugins.KernelInfo{Params: []plugins.Param{{Offset: 1 << 31, Size: 1 << 31}}}, nil
}

func (r *rogue) Submit(batch []*plugins.Command) {
	r.reach("batch")
	if r.reach("wait"); r.Stage != "wait" { // there, the commands never end
		r.Backend.Submit(batch)
	}
}

func (r *rogue) Load(t plugins.Transfer) error {
	r.reach("page")
	return r.Mirror.Load(t)
}

func (r *rogue) Close() { r.reach("exit") }

func TestRogueBackends(t *testing.T) {
	module := probe(t)
	ptx := readFile(t, "../testdata/kernels/kernels.ptx")
	for name, c := range map[string]struct {
		orders
		probe   string
		verdict host.Verdict
		message string
	}{
		"panic at start":      {orders{Stage: "start", Deed: "panic"}, "fill 1", host.NotRun, "a bug in the backend"},
		"no driver":           {orders{Deed: "no driver"}, "fill 1", host.NotRun, "no driver: none in this test"},
		"huge description":    {orders{Deed: "huge description"}, "fill 1", host.NotRun, "larger than max"},
		"panic in a batch":    {orders{Stage: "batch", Deed: "panic"}, "fill 1", host.BackendDied, "panic: a bug in the backend"},
		"hang in a call":      {orders{Stage: "queue", Deed: "hang"}, "fill 1", host.BackendDied, "(--max-silence)\nin flight:\n  piQueueCreate"},
		"hang in a page move": {orders{Stage: "page", Deed: "hang"}, "touch", host.BackendDied, "hung"},
		"endless log":         {orders{Stage: "batch", Deed: "chatter"}, "fill 1", host.Trapped, "--max-log"},
		"rubbish in the ring": {orders{Stage: "batch", Deed: "rubbish"}, "fill 1", host.BackendDied, "broke the protocol"},
		"an address too low":  {orders{Deed: "guest address"}, "fill 1", host.BackendDied, "at 0x1000"},
		"huge parameters":     {orders{Deed: "huge parameters"}, "build saxpy", host.BackendDied, "takes 4294967296 bytes of arguments"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := rogueConfig(t, c.orders, strings.Fields(c.probe)...)
			config.Stdin, config.Limits.Log = strings.NewReader(ptx), 1<<20
			if c.Deed == "hang" {
				config.Limits.Silence = time.Second
			}
			result, _ := host.Run(t.Context(), module, config)
			if result.Verdict != c.verdict || !strings.Contains(result.Message, c.message) {
				t.Errorf("got %v, %q; want %v, %q", result.Verdict, result.Message, c.verdict, c.message)
			}
		})
	}
}

func TestAnyLineOfABackendIsLogged(t *testing.T) {
	var log strings.Builder
	config := rogueConfig(t, orders{Stage: "queue", Deed: "odd log"}, "fill", "1")
	config.Logger = hclog.New(&hclog.LoggerOptions{Level: hclog.Debug, Output: &log})
	if result, _ := host.Run(t.Context(), probe(t), config); result.Status() != 0 {
		t.Fatal(result.Message)
	}
	for _, want := range []string{"[WARN]  " + rogueName + ": an entry: key=7", "[DEBUG] " + rogueName + `: {"@message": 1,`} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("the log lacks %q:\n%s", want, &log)
		}
	}
}

func TestFallbackIsOnlyForAMissingDriver(t *testing.T) {
	for deed, fallsBack := range map[string]bool{"no driver": true, "panic": false} {
		config := rogueConfig(t, orders{Stage: "start", Deed: deed}, "fill", "1")
		config.Fallback = "absent"
		if _, err := host.Run(t.Context(), probe(t), config); err == nil || strings.Contains(err.Error(), "backend absent") != fallsBack {
			t.Errorf("%s: got %v", deed, err)
		}
	}
}

func TestAMissingDriverCanBeToldFromOtherErrors(t *testing.T) {
	if _, err := host.Run(t.Context(), probe(t), rogueConfig(t, orders{Deed: "no driver"})); !errors.Is(err, plugins.ErrNoDriver) {
		t.Errorf("got %v", err)
	}
}

func TestBackendIsPinnedByChecksum(t *testing.T) {
	config := rogueConfig(t, orders{})
	program, err := os.ReadFile(config.Backends[0])
	if err != nil {
		t.Fatal(err)
	}
	path := config.Backends[0]
	config.Backends = []string{fmt.Sprintf("%s@sha256:%x", path, sha256.Sum256(program))}
	if _, err := host.Describe(t.Context(), config); err != nil {
		t.Error(err)
	}
	config.Backends = []string{fmt.Sprintf("%s@sha256:%x", path, sha256.Sum256(nil))}
	if _, err := host.Describe(t.Context(), config); err == nil || !strings.Contains(err.Error(), "SHA-256") {
		t.Errorf("with another checksum: %v", err)
	}
}
