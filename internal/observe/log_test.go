package observe

import (
	"bytes"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/pihost/pihost/internal/shm"
)

func newLog(t *testing.T) (*Log, *os.File) {
	file, err := shm.Create("log", LogSize)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	l, err := OpenLog(file)
	if err != nil {
		t.Fatal(err)
	}
	return l, file
}

func TestTheLogHasWhatWasKeptAndTheLastProposal(t *testing.T) {
	sizes := []int{0, 1, 100, 50_000, int(tailRoom) - 1, int(tailRoom), int(tailRoom) + 1}
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		l, file := newLog(t)
		var kept, proposed []byte
		for step := range 1 + random.IntN(12) {
			proposed = bytes.Repeat([]byte{byte(1 + step)}, sizes[random.IntN(len(sizes))])
			if l.Propose(proposed); random.IntN(2) == 0 {
				l.Keep()
				kept, proposed = append(kept, proposed...), nil
			}
		}
		text, cut, err := ReadLog(file)
		if err != nil || cut {
			t.Fatalf("seed %d: %v, cut %v", seed, err, cut)
		}
		if got, _ := io.ReadAll(text); !bytes.Equal(got, append(kept, proposed...)) {
			t.Errorf("seed %d: the log's %d bytes are not the %d kept and %d proposed", seed, len(got), len(kept), len(proposed))
		}
	}
}

func TestAFullLogTakesNoMore(t *testing.T) {
	l, file := newLog(t)
	l.kept, l.header.Flushed = textRoom-4, textRoom-4
	for _, entry := range []string{"ab", "cde", "f"} {
		l.Add([]byte(entry))
	}
	if text, cut, err := ReadLog(file); err != nil || !cut || text.Size() != textRoom-2 {
		t.Errorf("the log has %d of %d bytes, cut %v: %v", text.Size(), textRoom, cut, err)
	}
}

func TestAForgedHeaderStaysInTheFile(t *testing.T) {
	for _, flushed := range []uint64{0, textRoom - 1, math.MaxUint64} {
		l, file := newLog(t)
		l.header.Length, l.header.Flushed = math.MaxUint64, flushed
		if text, _, err := ReadLog(file); err != nil || text.Size() > textRoom {
			t.Errorf("with %d flushed the text has %d bytes: %v", flushed, text.Size(), err)
		}
	}
}
