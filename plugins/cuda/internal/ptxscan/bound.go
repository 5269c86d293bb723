package ptxscan

import (
	"encoding/binary"
	"slices"

	"github.com/pihost/pihost/plugins/cuda/driver"
)

const (
	// MaxSteps is the largest bound that is looked for.
	MaxSteps = 1 << 11
	// maxAnswers is how many launches' bounds a kernel remembers.
	maxAnswers = 256
	// Each launch earns the time to follow a few steps, so that one whose
	// arguments keep changing does not pay more for its bound than that saves.
	creditPerLaunch, maxCredit = 32, 32 * MaxSteps
)

// Bound finds the most instructions that a thread of a launch can run.
//
// A kernel with loops is run on intervals: one pass stands for all threads, with
// the launch's own sizes and arguments. Only registers that branches depend on
// are followed, and whatever comes from memory may be anything.
type Bound struct {
	// length is the bound of a kernel with no loop, which has no blocks.
	length    int
	blocks    []block
	registers int
	// inputs are the parameters that branches depend on.
	inputs []driver.Param

	answers map[string]int
	key     []byte
	credit  int
}

// Bound prepares for launches of a kernel with the given parameters. It gives nil if none can have a bound.
func (k Kernel) Bound(params []driver.Param) *Bound {
	statements, labels, ok := parse(k.body)
	if !ok || len(params) != len(k.params) {
		return nil
	}
	c := compiler{statements: statements, labels: labels, params: map[string]driver.Param{}, registers: map[string]int{}}
	loops := false
	for i := range statements {
		if s := &statements[i]; endsBlock(s) {
			if c.target(s) == none {
				return nil
			}
			loops = loops || c.target(s) <= i
		}
	}
	if !loops && len(statements) <= MaxSteps {
		return &Bound{length: len(statements)}
	}
	for i, name := range k.params {
		c.params[name] = params[i]
	}
	if c.findRegisters(); len(c.registers) > maxRegisters {
		return nil
	}
	b := &Bound{blocks: c.blocks(), registers: len(c.registers), answers: map[string]int{}, credit: maxCredit}
	for _, block := range b.blocks {
		for _, in := range block.instructions {
			if in.param.Size > 0 && !slices.Contains(b.inputs, in.param) {
				b.inputs = append(b.inputs, in.param)
			}
		}
	}
	return b
}

// Steps gives the bound for a launch, or reports that it found none up to [MaxSteps].
func (b *Bound) Steps(grid, group [3]uint32, params []byte) (steps int, found bool) {
	if b == nil {
		return 0, false
	}
	if b.blocks == nil {
		return b.length, true
	}
	b.key = b.key[:0]
	for i := range grid {
		b.key = binary.LittleEndian.AppendUint64(b.key, uint64(grid[i])<<32|uint64(group[i]))
	}
	for _, input := range b.inputs {
		b.key = append(b.key, bytesOf(input, params)...)
	}
	b.credit = min(b.credit+creditPerLaunch, maxCredit)
	steps, known := b.answers[string(b.key)]
	if !known {
		if b.credit < 0 {
			return 0, false
		}
		if len(b.answers) == maxAnswers {
			clear(b.answers)
		}
		steps = b.run(grid, group, params)
		b.answers[string(b.key)] = steps
		b.credit -= steps
	}
	return steps, steps <= MaxSteps
}

// bytesOf gives nothing for a parameter that the caller left out.
func bytesOf(param driver.Param, params []byte) []byte {
	if int(param.Offset+param.Size) > len(params) {
		return nil
	}
	return params[param.Offset:][:param.Size]
}

// state is the followed registers of the threads that are at one place.
type state []interval

// run counts the instructions of a pass that always takes the earliest block
// with threads at it, so that those which parted come together again.
func (b *Bound) run(grid, group [3]uint32, params []byte) (steps int) {
	start := slices.Repeat(state{unknown}, b.registers)
	for i := range 3 {
		start[i], start[3+i] = interval{0, int64(group[i]) - 1}, interval{0, int64(grid[i]) - 1}
		start[6+i], start[9+i] = exactly(int64(group[i])), exactly(int64(grid[i]))
	}
	waiting := make([]state, len(b.blocks)+1)
	waiting[0] = start
	for at := 0; at < len(b.blocks) && steps <= MaxSteps; {
		current, s := &b.blocks[at], waiting[at]
		if s == nil {
			at++
			continue
		}
		waiting[at] = nil
		steps += current.length
		for i := range current.instructions {
			s.execute(&current.instructions[i], params)
		}
		switch taken := s.holds(current.guard); {
		case taken.hi == 0:
			waiting[at+1] = s.merge(waiting[at+1])
			continue
		case taken.lo == 0:
			waiting[at+1] = slices.Clone(s).assume(current, current.negated).merge(waiting[at+1])
			s.assume(current, !current.negated)
		}
		waiting[current.target] = s.merge(waiting[current.target])
		at = min(at, current.target)
	}
	return steps
}

func (s state) merge(other state) state {
	for i, x := range other {
		s[i] = s[i].join(x)
	}
	return s
}

func (s state) holds(g guard) interval {
	if g.predicate == none {
		return exactly(1)
	}
	value := kind{bits: 1}.wrap(s[g.predicate])
	if g.negated {
		return interval{1 - value.hi, 1 - value.lo}
	}
	return value
}

func (s state) read(in *instruction, source int) interval {
	from := in.sources[source]
	if from.register == none {
		return in.kind.wrap(from.constant)
	}
	return in.kind.wrap(s[from.register])
}

// assume narrows the state to the threads for which a block's predicate has a value.
func (s state) assume(b *block, value bool) state {
	if in := b.condition; in != nil {
		r := in.relation
		if !value {
			r ^= anyOrder
		}
		s[in.sources[0].register] = r.narrow(s.read(in, 0), s.read(in, 1))
	}
	return s
}

func (s state) execute(in *instruction, params []byte) {
	result := unknown
	switch value := bytesOf(in.param, params); {
	case in.operation != nil:
		result = in.operation(in.kind, s.read(in, 0), s.read(in, 1), s.read(in, 2))
	case in.relation != 0:
		result = in.relation.test(s.read(in, 0), s.read(in, 1))
	case len(value) > 0:
		var word [8]byte
		copy(word[:], value)
		result = in.kind.wrap(exactly(int64(binary.LittleEndian.Uint64(word[:]))))
	}
	if result.isFar() {
		result = unknown
	}
	if runs := s.holds(in.guard); runs.lo == 1 {
		s[in.target] = result
	} else if runs.hi == 1 {
		s[in.target] = result.join(s[in.target])
	}
}
