package mirror_test

import (
	"context"
	"errors"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pihost/pihost/internal/mirror"
	"github.com/pihost/pihost/plugins"
)

const (
	ownerChunk   = 4
	faultedChunk = 5
)

// serveOneFault runs Serve in this process, against a fault that nothing may
// resolve. Plain Go code, unlike a guest, can be preempted while it waits.
func serveOneFault(ctx context.Context, t *testing.T, spoil func(*rig)) error {
	r := newPagedRig(t)
	var uffd *os.File
	r.handOver = func(file *os.File) error {
		uffd = file
		return nil
	}
	r.allocate(ownerChunk*chunk, 2*chunk)
	r.launch()
	spoil(r)

	read := make(chan bool)
	go func() { read <- r.memory[faultedChunk*chunk] == 0 }()
	err := mirror.Serve(ctx, uffd, r.table, r.memoryFile, func(int, plugins.Transfer) error { return errBroken })
	select {
	case <-read:
		t.Error("the guest went on with stale bytes")
	default:
		must(t, uffd.Close()) // the last copy, which lets the reader go
		<-read
	}
	return err
}

func TestServeReportsAFailedLoad(t *testing.T) {
	if err := serveOneFault(t.Context(), t, func(*rig) {}); !errors.Is(err, errBroken) {
		t.Errorf("Serve returned %v", err)
	}
}

func TestServeEndsThoughTheLockIsHeld(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	must(t, serveOneFault(ctx, t, func(r *rig) { r.HoldLock() }))
}

func TestServeRefusesABadTable(t *testing.T) {
	for name, forged := range map[string]struct {
		owner uint32
		size  uint64
	}{
		"no allocation":         {ownerChunk, 0},
		"too short":             {ownerChunk, chunk},
		"past guest memory":     {ownerChunk, mirror.GuestSize},
		"size that wraps":       {ownerChunk, math.MaxUint64},
		"owner after the chunk": {faultedChunk + 1, chunk},
		"owner past the table":  {math.MaxUint32, chunk},
	} {
		t.Run(name, func(t *testing.T) {
			err := serveOneFault(t.Context(), t, func(r *rig) { r.Forge(faultedChunk, forged.owner, forged.size) })
			if err == nil || !strings.Contains(err.Error(), "outside every paged allocation") {
				t.Errorf("Serve returned %v", err)
			}
		})
	}
}

func TestServeRefusesBadFiles(t *testing.T) {
	r := newRig(t)
	unsealed, err := os.CreateTemp(t.TempDir(), "table")
	must(t, err)
	defer unsealed.Close()
	must(t, unsealed.Truncate(mirror.TableSize))
	for want, files := range map[string][2]*os.File{
		"not sealed":    {unsealed, r.memoryFile},
		"holds 1 bytes": {r.table, sealedFile(t, 1)},
	} {
		if err := mirror.Serve(t.Context(), unsealed, files[0], files[1], nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Serve returned %v, want %q", err, want)
		}
	}
}
