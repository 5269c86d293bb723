//go:build wasip1

package guest

import (
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/pi"
)

//go:embed kernels.ptx
var kernelsPTX []byte

var (
	onHardware   = flag.Bool("hardware", false, "the backend drives a real GPU")
	virtualClock = flag.Bool("virtual-clock", false, "the device's clock counts work done, not real time")
)

// All tests share one context and one program, which are slow to make on a GPU.
var (
	device  pi.Device
	context pi.Context
	program pi.Program
	// staging is the queue through which read and write reach device memory.
	staging pi.Queue
)

func TestMain(m *testing.M) {
	s, err := pi.Open(0, pi.PTX(kernelsPTX))
	if err != nil {
		log.Fatal(err)
	}
	device, context, program, staging = s.Device, s.Context, s.Program, s.Queue
	status := m.Run()
	if err := s.Close(); err != nil {
		log.Fatal(err)
	}
	os.Exit(status)
}

// t is the running test. It is a variable so that a helper can take the two
// results of a call as its only arguments; tests in a guest never overlap.
var t *testing.T

func begin(test *testing.T) {
	outer := t
	t = test
	test.Cleanup(func() { t = outer })
}

func sub(name any, test func()) {
	t.Run(fmt.Sprint(name), func(inner *testing.T) {
		begin(inner)
		test()
	})
}

func check(err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v: %v", abi.CodeOf(err), err)
	}
}

func must[T any](value T, err error) T {
	t.Helper()
	check(err)
	return value
}

// own closes an object when the test ends.
func own[T io.Closer](object T, err error) T {
	t.Helper()
	check(err)
	t.Cleanup(func() { check(object.Close()) })
	return object
}

// await waits for a command.
func await(event pi.Event, err error) {
	t.Helper()
	check(err)
	check(errors.Join(event.Wait(), event.Close()))
}

// failure is the error of a call that should have had no other result.
func failure[T comparable](value T, err error) error {
	t.Helper()
	if err != nil && value != *new(T) {
		t.Errorf("a failed call gave %v", value)
	}
	return err
}

// refused wants an error with the code, whose message holds all the words.
func refused(err error, code abi.Result, words ...string) {
	t.Helper()
	if abi.CodeOf(err) != code {
		t.Errorf("got %v (%v), want %v", abi.CodeOf(err), err, code)
		return
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("the message %q does not say %q", err, word)
		}
	}
}

func is[T comparable](got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func holds(condition bool, format string, args ...any) {
	t.Helper()
	if !condition {
		t.Errorf(format, args...)
	}
}

func equal[T comparable](got, want []T) {
	t.Helper()
	if len(got) != len(want) {
		t.Errorf("got %d elements, want %d", len(got), len(want))
		return
	}
	for i := range got {
		if got[i] != want[i] {
			t.Errorf("element %d of %d is %v, want %v", i, len(got), got[i], want[i])
			return
		}
	}
}

func repeat[T any](n int, value T) []T { return slices.Repeat([]T{value}, n) }

// ramp is n values from first on, step apart.
func ramp[T byte | uint32 | float32](n int, first, step T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = first + T(i)*step
	}
	return values
}

// kind is a kind of memory. Unlike abi.MemType it has a name that suits a subtest.
type kind abi.MemType

const (
	inGuest  = kind(abi.MemUnknown)
	inHost   = kind(abi.MemHost)
	inDevice = kind(abi.MemDevice)
	inShared = kind(abi.MemShared)
)

var (
	usmKinds = []kind{inHost, inDevice, inShared}
	allKinds = []kind{inGuest, inHost, inDevice, inShared}
)

func (k kind) String() string { return [...]string{"guest", "host", "device", "shared"}[k-inGuest] }

func eachKind(test func(kind)) {
	for _, k := range usmKinds {
		sub(k, func() { test(k) })
	}
}

func eachPair(test func(to, from kind)) {
	for _, from := range allKinds {
		for _, to := range allKinds {
			sub(fmt.Sprint(from, "-to-", to), func() { test(to, from) })
		}
	}
}

func tryAlloc[T any](k kind, n int, options ...pi.AllocOption) (pi.Slice[T], error) {
	return pi.Alloc[T](context, device, abi.MemType(k), n, options...)
}

func alloc[T any](k kind, n int, options ...pi.AllocOption) pi.Slice[T] {
	t.Helper()
	if k == inGuest {
		return pi.Guest(make([]T, n))
	}
	return own(tryAlloc[T](k, n, options...))
}

// holding allocates memory with the given contents.
func holding[T any](k kind, values []T, options ...pi.AllocOption) pi.Slice[T] {
	t.Helper()
	s := alloc[T](k, len(values), options...)
	write(s, values)
	return s
}

// write and read use a view where there is one, so they order nothing.
func write[T any](s pi.Slice[T], values []T) {
	t.Helper()
	if s.View() == nil {
		check(pi.Write(staging, s, values))
	}
	copy(s.View(), values)
}

func read[T any](s pi.Slice[T]) []T {
	t.Helper()
	if s.View() != nil {
		return slices.Clone(s.View())
	}
	values := make([]T, s.Len())
	check(pi.Read(staging, values, s))
	return values
}

const outOfOrder = abi.QueueOutOfOrderExecModeEnable

func newQueue(flags abi.QueueFlags) pi.Queue {
	t.Helper()
	return own(context.NewQueue(device, flags))
}

func kernel(name string, args ...any) pi.Kernel {
	t.Helper()
	k := own(program.Kernel(name))
	check(k.SetArgs(args...))
	return k
}

func launch(q pi.Queue, k pi.Kernel, items int, after ...pi.Event) pi.Event {
	t.Helper()
	return own(q.Launch(k, pi.Items(items), after...))
}

// gate is a pending user event.
func gate() pi.Event {
	t.Helper()
	return own(context.NewUserEvent())
}

// stillPending polls more often than a command that could run would need on the mock.
func stillPending(events ...pi.Event) {
	t.Helper()
	for _, event := range events {
		for range 50 {
			if status := must(event.Status()); status <= abi.EventComplete {
				t.Errorf("a command that should be held back has status %v", status)
				return
			}
		}
	}
}

func info[T, Key any](object pi.Describer[Key], key Key) T {
	t.Helper()
	return must(pi.Info[T](object, key))
}

// slowRounds makes the kernel churn outlast the calls that follow its launch.
func slowRounds() uint32 {
	if !*onHardware {
		return 20_000
	}
	return 2_000_000
}

func churned(rounds uint32) uint32 {
	x := uint32(1)
	for range rounds {
		x = x*1664525 + 1013904223
	}
	return x
}

func ptx(body string) pi.Image {
	return pi.PTX([]byte(".version 6.0\n.target sm_50\n.address_size 64\n" + body))
}

var tinyPTX = ptx(".visible .entry nothing() { ret; }\n")
