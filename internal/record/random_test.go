package record_test

import (
	"encoding/binary"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/guesttest"
	"github.com/pihost/pihost/internal/pitext"
)

var seeds = flag.Uint64("seeds", 4, "how many random programs to record")

// block is half of an allocation or buffer, with what a model says that it holds.
type block struct {
	name, memory string
	offset       int
	words        []uint32
	isUSM        bool
	lastUse      string
}

// author writes a random program with no race, in which many commands are pending while the guest writes.
type author struct {
	*rand.Rand
	strings.Builder
	blocks []*block
	events int
}

func (b *block) at(word int) string { return fmt.Sprintf("%s+%d", b.memory, 4*(b.offset+word)) }

func (a *author) line(format string, args ...any) { fmt.Fprintf(a, format+"\n", args...) }

func (a *author) command(call string, blocks ...*block) {
	var waits []string
	a.events++
	for _, b := range blocks {
		if b.lastUse != "" {
			waits = append(waits, b.lastUse)
		}
		b.lastUse = fmt.Sprint("e", a.events)
	}
	queue := []string{"queue", "ordered"}[a.IntN(2)]
	a.line("e%d = %s, queue=%s, wait_list=[%s])", a.events, call, queue, strings.Join(waits, ", "))
}

func (a *author) await(b *block) {
	switch choice := a.IntN(4); {
	case b.lastUse == "":
	case choice == 0:
		a.line("piEventGetInfo(%s, COMMAND_EXECUTION_STATUS) until value=COMPLETE", b.lastUse)
	case choice == 1:
		a.command("piEnqueueEventsWaitWithBarrier(num_events=1", b)
		fallthrough
	default:
		a.line("piEventsWait(%s)", b.lastUse)
	}
	b.lastUse = ""
}

func spell(words []uint32) pitext.Data {
	raw, _ := binary.Append(nil, binary.LittleEndian, words)
	return pitext.Pack(raw)
}

func (a *author) step() {
	dst, src := a.blocks[a.IntN(len(a.blocks))], a.blocks[a.IntN(len(a.blocks))]
	n := 1 + a.IntN(min(len(dst.words), len(src.words), 1<<a.IntN(13)))
	to, from := a.IntN(len(dst.words)-n+1), a.IntN(len(src.words)-n+1)
	target, part, value := dst.at(to), dst.words[to:to+n], a.Uint32N(4)
	switch choice := a.IntN(5); {
	case choice == 0 && dst != src:
		copy(part, src.words[from:])
		a.command(fmt.Sprintf("piextUSMEnqueueMemcpy(%s, %s, %d", target, src.at(from), 4*n), dst, src)
	case choice == 1 && dst.isUSM:
		for i := range part {
			part[i] += value
		}
		a.command(fmt.Sprintf("piEnqueueKernelLaunch(add, %d, args=[%s, %d]", n, target, value), dst)
	case choice == 2 && dst.isUSM:
		for i := range part {
			part[i] = value
		}
		a.command(fmt.Sprintf("piextUSMEnqueueFill(%s, u32(%d), %d", target, value, 4*n), dst)
	case choice > 2:
		for i := range part {
			part[i] = a.Uint32N(4)
		}
		a.await(dst)
		a.line("write(%s, %v)", target, spell(part))
	}
}

func randomProgram(seed uint64) (text string, blocks int) {
	a := &author{Rand: rand.New(rand.NewPCG(seed, 0))}
	a.line("pi 1\nordered = piQueueCreate()")
	for i, call := range []string{"buffer", "piextUSMHostAlloc", "piextUSMSharedAlloc", "piextUSMDeviceAlloc"} {
		for j, most := range []int{10, 3000, 200_000} {
			name, words := fmt.Sprintf("b%d%d", i, j), 1+a.IntN(most)
			if most > 100_000 && seed%2 == 0 {
				words = max(words, 1<<17+words%100) // a shared allocation of 1 MiB is paged
			}
			for half := range 2 {
				a.blocks = append(a.blocks, &block{name: fmt.Sprint(name, half), memory: name, offset: half * words, words: make([]uint32, words), isUSM: i > 0})
			}
			a.line("%s = %s(%d)\nwrite(%[1]s, u8(0)*%[3]d)", name, call, 8*words)
		}
	}
	for range 300 {
		a.step()
	}
	// A copy into a buffer is recorded whole, so the replay has to agree on every byte.
	for _, b := range a.blocks {
		a.line("last_%s = buffer(%d)", b.name, 4*len(b.words))
		a.command(fmt.Sprintf("piextUSMEnqueueMemcpy(last_%s, %s, %d, blocking=true", b.name, b.at(0), 4*len(b.words)), b)
		a.line("expect(last_%s, %v)", b.name, spell(b.words))
	}
	return a.String(), len(a.blocks)
}

func TestRandomProgramsReplay(t *testing.T) {
	t.Parallel()
	eachPair(t, func(t *testing.T, from, to guesttest.Target) {
		for seed := range *seeds {
			t.Log("seed", seed)
			program, blocks := randomProgram(seed)
			config := host.Config{}
			config.Seed = seed
			recording := replays(t, from, to, []byte(program), config)
			if tail := recording[strings.Index(recording, "blocking=true"):]; strings.Count(tail, "\nexpect(buffer") < blocks {
				t.Errorf("the recording does not expect the last bytes of all %d blocks", blocks)
			}
		}
	})
}
