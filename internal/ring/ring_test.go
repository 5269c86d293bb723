package ring

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func pair(t testing.TB) (client, server *End) {
	memory, err := unix.Mmap(-1, 0, Size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANONYMOUS)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(memory) })
	return Open(memory, Client), Open(memory, Server)
}

func writeAll(t testing.TB, e *End, pace Pace, p []byte) {
	for wait := (Wait{Pace: pace, ForRoom: true}); ; e.Pause(&wait) {
		n, err := e.Write(p)
		if err != nil {
			t.Error(err)
		}
		if p = p[n:]; len(p) == 0 || err != nil {
			return
		}
	}
}

func readAtLeast(t testing.TB, e *End, pace Pace, buffer []byte, n int) []byte {
	for wait := (Wait{Pace: pace}); ; e.Pause(&wait) {
		var err error
		if buffer, err = e.Read(buffer); err != nil {
			t.Error(err)
		}
		if len(buffer) >= n || err != nil {
			return buffer
		}
	}
}

func TestBytesArriveInOrder(t *testing.T) {
	client, server := pair(t)
	source := rand.NewChaCha8([32]byte{1})
	sent := make([]byte, 40*capacity)
	_, _ = source.Read(sent)
	done := make(chan struct{})
	go func() {
		defer close(done)
		random := rand.New(source)
		for rest := sent; len(rest) > 0; {
			n := min(len(rest), 1+random.IntN(1<<random.IntN(20)))
			writeAll(t, client, Pace{}, rest[:n])
			rest = rest[n:]
		}
	}()
	if got := readAtLeast(t, server, Pace{}, nil, len(sent)); !bytes.Equal(got, sent) {
		t.Error("the bytes differ")
	}
	<-done
}

// Both sides sleep at every turn, or just as the other wakes them. A lost wake-up hangs the test.
func TestNoWakeUpIsLost(t *testing.T) {
	for _, pace := range []Pace{{}, {Spin: 300 * time.Nanosecond}, {Busy: time.Microsecond}} {
		if rounds := pingPong(t, pace, 10_000); rounds != 10_000 {
			t.Errorf("%+v: %d rounds came back right", pace, rounds)
		}
	}
}

func pingPong(t testing.TB, pace Pace, rounds int) (right int) {
	client, server := pair(t)
	done := make(chan struct{})
	go func() {
		defer close(done)
		var buffer []byte
		for range rounds {
			buffer = readAtLeast(t, server, pace, buffer[:0], 1)
			writeAll(t, server, pace, buffer)
		}
	}()
	var buffer []byte
	for i := range rounds {
		writeAll(t, client, pace, []byte{byte(i)})
		if buffer = readAtLeast(t, client, pace, buffer[:0], 1); buffer[0] == byte(i) {
			right++
		}
	}
	<-done
	return right
}

func TestWakeBeforeSleepIsKept(t *testing.T) {
	_, server := pair(t)
	server.Wake()
	server.Pause(&Wait{}) // would sleep for ever
	if server.woken.Load() {
		t.Error("the wake-up was not used up")
	}
}

func TestAwaitOnlyRisesAndWakes(t *testing.T) {
	client, server := pair(t)
	server.own.sleep.Store(asleepForData)
	client.Await(7)
	client.Await(3)
	if server.Awaited() != 7 || client.Awaited() != 0 || server.own.sleep.Load() != awake {
		t.Errorf("the server sees %d in state %d, and the client %d", server.Awaited(), server.own.sleep.Load(), client.Awaited())
	}
}

func TestImpossiblePositionsAreRefused(t *testing.T) {
	client, server := pair(t)
	server.own.written.Store(capacity + 1)
	if _, err := client.Read(nil); !errors.Is(err, ErrCorrupt) {
		t.Errorf("reading more than fits: %v", err)
	}
	server.own.read.Store(1)
	if _, err := client.Write(make([]byte, capacity+1)); !errors.Is(err, ErrCorrupt) {
		t.Errorf("writing after the peer read what was never written: %v", err)
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	pace, _ := Paces()
	pingPong(b, pace, b.N)
}
