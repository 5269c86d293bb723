package ptxscan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pihost/pihost/plugins/cuda/driver"
)

// Larger kernels have no bound.
const maxStatements, maxRegisters = 1 << 13, 256

// launchRegisters are the first registers of every state, in this order.
var launchRegisters = []string{
	"%tid.x", "%tid.y", "%tid.z", "%ctaid.x", "%ctaid.y", "%ctaid.z",
	"%ntid.x", "%ntid.y", "%ntid.z", "%nctaid.x", "%nctaid.y", "%nctaid.z",
}

const none = -1

// operand is a register, or a constant if that is none.
type operand struct {
	register int
	constant interval
}

// instruction writes a register that some branch depends on.
type instruction struct {
	guard
	target  int
	kind    kind
	sources [3]operand
	// It is an operation, a comparison, a load of a parameter, or else gives an unknown value.
	operation operation
	relation  relation
	param     driver.Param
}

type guard struct {
	predicate int
	negated   bool
}

// block is instructions that run together, and the branch that ends them.
type block struct {
	length       int
	instructions []instruction
	// It goes to target, which may be past the last block, if its guard holds.
	// Otherwise it goes to the next.
	guard
	target int
	// condition is the comparison behind the guard, if its first operand is a register that has not changed since.
	condition *instruction
}

type compiler struct {
	statements []statement
	labels     map[string]int
	params     map[string]driver.Param
	registers  map[string]int
}

func endsBlock(s *statement) bool {
	return slices.Contains([]string{"bra", "ret", "exit", "trap"}, s.opcode[0])
}

// target is the index of the statement that a block's last one goes to, or none.
func (c *compiler) target(s *statement) int {
	if s.opcode[0] != "bra" {
		return len(c.statements)
	}
	if len(s.operands) == 1 && len(s.operands[0]) == 1 {
		if index, found := c.labels[s.operands[0][0]]; found {
			return index
		}
	}
	return none
}

// findRegisters numbers the registers that branches depend on.
func (c *compiler) findRegisters() {
	writers := map[string][]*statement{}
	queue := slices.Clone(launchRegisters)
	for i := range c.statements {
		s := &c.statements[i]
		for _, name := range s.destinations() {
			writers[name] = append(writers[name], s)
		}
		if endsBlock(s) && s.guard != "" {
			queue = append(queue, s.guard)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		if _, seen := c.registers[name]; seen {
			continue
		}
		c.registers[name] = len(c.registers)
		for _, s := range writers[name] {
			if s.guard != "" {
				queue = append(queue, s.guard)
			}
			if in := c.translate(s); in.operation != nil || in.relation != 0 {
				for _, source := range s.operands[1:] {
					if len(source) == 1 && writers[source[0]] != nil {
						queue = append(queue, source[0])
					}
				}
			}
		}
	}
}

func (c *compiler) register(name string) int {
	if index, found := c.registers[name]; found {
		return index
	}
	return none
}

func (c *compiler) operand(tokens []string) operand {
	text := strings.Join(tokens, "")
	if value, err := strconv.ParseInt(strings.TrimSuffix(text, "U"), 0, 61); err == nil {
		return operand{none, exactly(value)}
	}
	return operand{c.register(text), unknown}
}

// translate gives a statement's instruction, without its target.
func (c *compiler) translate(s *statement) instruction {
	in := instruction{guard: guard{c.register(s.guard), s.negated}}
	last := len(s.opcode) - 1
	name := strings.Join(s.opcode[:last], ".")
	k, isInteger := kinds[s.opcode[last]]
	if !isInteger || len(s.operands) < 2 || len(s.operands) > 4 || len(s.operands[0]) != 1 {
		return in
	}
	if _, toInteger := kinds[strings.TrimPrefix(name, "cvt.")]; toInteger {
		name = "cvt"
	}
	in.kind, in.operation, in.relation = k, operations[name], relations[name]
	for i := range in.sources {
		in.sources[i] = operand{none, unknown}
		if i+1 < len(s.operands) {
			in.sources[i] = c.operand(s.operands[i+1])
		}
	}
	if name == "ld.param" {
		variable, offsetText, hasOffset := strings.Cut(strings.Trim(strings.Join(s.operands[1], ""), "[]"), "+")
		offset, err := strconv.ParseUint(offsetText, 0, 16)
		size := uint32(k.bits / 8)
		if param := c.params[variable]; (err == nil || !hasOffset) && uint32(offset)+size <= param.Size {
			in.param = driver.Param{Offset: param.Offset + uint32(offset), Size: size}
		}
	}
	return in
}

// blocks splits the statements at labels and branches.
func (c *compiler) blocks() []block {
	starts := []int{0, len(c.statements)}
	for i := range c.statements {
		if s := &c.statements[i]; endsBlock(s) {
			starts = append(starts, i+1, c.target(s))
		}
	}
	slices.Sort(starts)
	starts = slices.Compact(starts)
	blocks := make([]block, len(starts)-1)
	for i := range blocks {
		b := &blocks[i]
		*b = block{length: starts[i+1] - starts[i], guard: guard{predicate: none}, target: i + 1}
		for j := starts[i]; j < starts[i+1]; j++ {
			s := &c.statements[j]
			for _, name := range s.destinations() {
				if target := c.register(name); target != none {
					in := c.translate(s)
					in.target = target
					b.instructions = append(b.instructions, in)
				}
			}
			if endsBlock(s) {
				b.guard = guard{c.register(s.guard), s.negated}
				b.target, _ = slices.BinarySearch(starts, c.target(s))
				b.findCondition()
			}
		}
	}
	return blocks
}

func (b *block) findCondition() {
	var changed []int
	for i := len(b.instructions) - 1; i >= 0; i-- {
		in := &b.instructions[i]
		if in.target != b.predicate {
			changed = append(changed, in.target)
			continue
		}
		x, y := in.sources[0].register, in.sources[1].register
		if in.relation != 0 && in.predicate == none && x != none && !slices.Contains(changed, x) && !slices.Contains(changed, y) {
			b.condition = in
		}
		return
	}
}
