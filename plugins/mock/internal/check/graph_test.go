package check

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

// With many queues, a short memory and no credit, the graph may assume an order
// that is not there. It must never miss one that is.
func TestLimitsNeverInventARace(t *testing.T) {
	unordered := 0
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		g := newGraph()
		g.remember = []int{1, 8, 1000}[seed%3]
		queues := make([]*queue, []int{2, 5, 3 * rememberedQueues}[seed/3%3])
		for i := range queues {
			queues[i] = &queue{Queue: plugins.Queue{Flags: abi.QueueFlags(i % 2)}}
		}
		var commands []*command
		var before []*big.Int
		seen := new(big.Int)
		learn := func(set *big.Int, i int) { set.Or(set, before[i]).SetBit(set, i, 1) }
		for n := range 300 {
			c := &command{id: plugins.CommandID(n + 1), queue: queues[random.IntN(len(queues))]}
			c.op = []plugins.Op{plugins.OpMarker, plugins.OpBarrier, plugins.OpFill}[min(2, random.IntN(12))]
			set := new(big.Int).Set(seen)
			var wait []plugins.CommandID
			for i := random.IntN(4); i > 0 && n > 0; i-- {
				earlier := max(0, n-1-random.IntN(12))
				wait = append(wait, commands[earlier].id)
				learn(set, earlier)
			}
			joins := c.queue.InOrder() || c.op != plugins.OpFill && random.IntN(2) == 0
			for i, earlier := range commands {
				if earlier.queue == c.queue && (joins || earlier.op == plugins.OpBarrier) {
					learn(set, i)
				}
			}
			g.add(c, wait, joins)
			if seed%2 == 0 {
				g.searchCredit = random.IntN(40)
			}
			for i, earlier := range commands {
				if !g.ordered(earlier, c) {
					if unordered++; set.Bit(i) == 1 {
						t.Fatalf("seed %d: the graph lost the order of %d and %d", seed, earlier.id, c.id)
					}
				}
			}
			commands, before = append(commands, c), append(before, set)
			if g.ended(c, true); random.IntN(50) == 0 {
				i := random.IntN(n + 1)
				g.see(commands[i : i+1])
				learn(seen, i)
			}
		}
	}
	if unordered == 0 {
		t.Error("the graph took everything for ordered")
	}
}

func TestAWideWaitListHidesNoRace(t *testing.T) {
	const width, length, missing = 10_000, 3, 9_990
	g, q := newGraph(), &queue{Queue: plugins.Queue{Flags: abi.QueueOutOfOrderExecModeEnable}}
	add := func(wait ...plugins.CommandID) *command {
		c := &command{id: g.lastID + 1, queue: q, op: plugins.OpFill}
		g.add(c, wait, false)
		return c
	}
	var heads []*command
	var tails []plugins.CommandID
	for chain := range width {
		heads = append(heads, add())
		for range length - 1 {
			add(g.lastID)
		}
		if chain != missing {
			tails = append(tails, g.lastID)
		}
	}
	last := add(tails...)
	for chain, head := range heads {
		if got := g.ordered(head, last); got != (chain != missing) {
			t.Fatalf("chain %d: ordered is %v", chain, got)
		}
	}
}
