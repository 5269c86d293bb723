package mock_test

import (
	"bytes"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

// modelled is a command with the whole set of those that come before it.
type modelled struct {
	id            event
	queue         plugins.ObjectID
	barrier       bool
	before        big.Int
	reads, writes big.Int // a bit for each byte
}

// model works out PI's order by brute force, and runs commands as they are enqueued.
type model struct {
	commands []*modelled
	seen     big.Int
	memory   []byte
	races    map[[2]uint64]bool
}

func (m *model) learn(set *big.Int, c *modelled) { set.Or(set, &c.before).SetBit(set, int(c.id), 1) }

func meet(a, b *big.Int) bool { return new(big.Int).And(a, b).Sign() != 0 }

func byteSet(start, size int) (set big.Int) {
	for i := range size {
		set.SetBit(&set, start+i, 1)
	}
	return set
}

// randomProgram plays a program on a rig and on a model. If careful, it adds the waits that it needs.
func randomProgram(r *rig, random *rand.Rand, careful bool) (*model, buffer) {
	const size = 96
	m := &model{memory: make([]byte, size), races: map[[2]uint64]bool{}}
	memory := r.alloc(abi.MemShared, size)
	flags := []abi.QueueFlags{inOrder, inOrder, outOfOrder, outOfOrder}
	var queues []plugins.ObjectID
	for _, f := range flags {
		queues = append(queues, r.queue(f))
	}
	for range 5 + random.IntN(40) {
		pick := random.IntN(len(queues))
		c := &modelled{id: event(r.lastCall + 1), queue: queues[pick]}
		order := &plugins.Command{Queue: c.queue}
		if len(m.commands) > 0 && random.IntN(6) == 0 {
			m.randomLook(r, random, c.queue)
		}
		c.before.Set(&m.seen)
		for i := random.IntN(4); i > 0 && len(m.commands) > 0; i-- {
			earlier := m.commands[max(0, len(m.commands)-1-random.IntN(6))]
			order.Wait = append(order.Wait, earlier.id)
			m.learn(&c.before, earlier)
		}
		width := 1 + random.IntN(12)
		low, high := random.IntN(size/2-width), size/2+random.IntN(size/2-width)
		if random.IntN(2) == 0 {
			low, high = high, low
		}
		order.Op = []plugins.Op{plugins.OpFill, plugins.OpFill, plugins.OpCopy, plugins.OpCopy, plugins.OpMarker, plugins.OpMarker, plugins.OpBarrier}[random.IntN(7)]
		order.Width, order.Dst = uint64(width), memory.at(low).Region
		switch order.Op {
		case plugins.OpFill:
			order.Data, c.writes = []byte{byte(c.id)}, byteSet(low, width)
			copy(m.memory[low:], bytes.Repeat(order.Data, width))
		case plugins.OpCopy:
			order.Src, c.reads, c.writes = memory.at(high).Region, byteSet(high, width), byteSet(low, width)
			copy(m.memory[low:], m.memory[high:][:width])
		}
		c.barrier = order.Op == plugins.OpBarrier
		order.Joins = (c.barrier || order.Op == plugins.OpMarker) && random.IntN(2) == 0
		joins := flags[pick] == inOrder || order.Joins
		for _, earlier := range m.commands {
			if earlier.queue == c.queue && (joins || earlier.barrier) {
				m.learn(&c.before, earlier)
			}
		}
		for i := range m.commands {
			earlier := m.commands[len(m.commands)-1-i]
			if c.before.Bit(int(earlier.id)) == 1 || !meet(&c.writes, &earlier.writes) && !meet(&c.writes, &earlier.reads) && !meet(&c.reads, &earlier.writes) {
				continue
			}
			if careful || random.IntN(4) > 0 {
				order.Wait = append(order.Wait, earlier.id)
				m.learn(&c.before, earlier)
			}
		}
		for _, earlier := range m.commands {
			if c.before.Bit(int(earlier.id)) == 0 && (meet(&c.writes, &earlier.writes) || meet(&c.writes, &earlier.reads) || meet(&c.reads, &earlier.writes)) {
				m.races[[2]uint64{uint64(c.id), uint64(earlier.id)}] = true
			}
		}
		m.commands = append(m.commands, c)
		r.submit("command", order)
	}
	r.exit()
	return m, memory
}

func (m *model) randomLook(r *rig, random *rand.Rand, q plugins.ObjectID) {
	c := m.commands[random.IntN(len(m.commands))]
	switch random.IntN(4) {
	case 0:
		r.wait(c.id)
		m.learn(&m.seen, c)
	case 1:
		if r.ended(c.id) {
			m.learn(&m.seen, c)
		}
	case 2:
		r.look(plugins.Look{Kind: plugins.LookRoom, Commands: []event{c.id}})
	default:
		r.finish(q)
		for _, c := range m.commands {
			if c.queue == q {
				m.learn(&m.seen, c)
			}
		}
	}
}

func TestARaceIsReportedIfAndOnlyIfThereIsOne(t *testing.T) {
	racy := 0
	const programs = 1500
	for seed := range uint64(programs) {
		r := newRig(t, plugins.Options{Check: true, Seed: seed % 7})
		m, memory := randomProgram(r, rand.New(rand.NewPCG(seed, 1)), false)
		if len(m.races) == 0 {
			if len(r.findings) > 0 || !bytes.Equal(memory.view, m.memory) {
				t.Fatalf("right program %d: findings %v\ngot  %v\nwant %v", seed, r.findings, memory.view, m.memory)
			}
			continue
		}
		racy++
		if len(r.findings) != 1 || r.findings[0].Kind != "race" || !m.races[[2]uint64{r.findings[0].Calls[0].Number, r.findings[0].Calls[1].Number}] {
			t.Fatalf("program %d has races %v, and gave %v", seed, m.races, r.findings)
		}
	}
	if racy < programs/10 || racy > programs*9/10 {
		t.Errorf("%d of %d programs race, so one side is hardly tested", racy, programs)
	}
}

func TestUncheckedProgramsKeepTheirOrder(t *testing.T) {
	for seed := range uint64(200) {
		r := newRig(t, plugins.Options{})
		if m, memory := randomProgram(r, rand.New(rand.NewPCG(seed, 2)), true); !bytes.Equal(memory.view, m.memory) {
			t.Fatalf("program %d:\ngot  %v\nwant %v", seed, memory.view, m.memory)
		}
	}
}
