package reduce

import (
	"slices"
	"strings"

	"github.com/pihost/pihost/abi/spec"
	"github.com/pihost/pihost/internal/pitext"
)

// orderLists are the parameters that only order a call after others.
var orderLists = []string{"wait_list", "events", "sync_points"}

// maxInherited bounds how many of a dropped command's dependencies pass to those that waited for it.
const maxInherited = 16

// orderOf returns the name and the value of a statement's list of dependencies.
func orderOf(s *pitext.Statement) (name string, list pitext.List) {
	for _, name := range orderLists {
		if list, ok := s.Arg(name).(pitext.List); ok {
			return name, list
		}
	}
	return "", nil
}

func withOrder(s *pitext.Statement, name string, list pitext.List) pitext.Statement {
	counted := s.With(s.Verb.Param(name).Count, nil)
	if len(list) == 0 && !s.Verb.Param(name).Required {
		return counted.With(name, nil)
	}
	return counted.With(name, list)
}

// needs returns the names that s cannot do without: all that it uses, but for those that only order it.
func needs(s *pitext.Statement) []string {
	if name, _ := orderOf(s); name != "" && s.Verb != pitext.Verb(spec.EventsWait) {
		unordered := s.With(name, nil)
		s = &unordered
	}
	return slices.Collect(s.Uses())
}

// protected marks the culprits, and the statements that define what they need.
func protected(all statements, culprits []int) []bool {
	kept, needed := make([]bool, len(all)), map[string]bool{}
	for i := len(all) - 1; i >= 0; i-- {
		s := &all[i]
		if slices.Contains(culprits, s.Line) || slices.ContainsFunc(s.Names, func(name string) bool { return needed[name] }) {
			kept[i] = true
			for _, name := range needs(s) {
				needed[name] = !pitext.IsImplied(name)
			}
		}
	}
	return kept
}

// without returns the best program less the chosen statements and those that
// need them. What waited for a dropped command waits for what that did, so
// that dropping it does not make a new race.
func (r *reducer) without(chosen func(int, *pitext.Statement) bool) (rest statements) {
	all := r.best.Statements
	kept := protected(all, r.Culprits)
	gone := map[string]pitext.List{}
	isGone := func(name string) bool {
		_, found := gone[name]
		return found
	}
	for i := range all {
		s := all[i]
		name, order := orderOf(&s)
		order, changed := inherit(order, gone)
		if changed {
			s = withOrder(&s, name, order)
		}
		waitsForNothing := changed && len(order) == 0 && s.Verb == pitext.Verb(spec.EventsWait)
		if kept[i] || !chosen(i, &s) && !waitsForNothing && !slices.ContainsFunc(needs(&s), isGone) {
			rest = append(rest, s)
			continue
		}
		for _, name := range s.Names {
			if !pitext.IsImplied(name) {
				gone[name] = order[max(0, len(order)-maxInherited):]
			}
		}
	}
	return rest
}

func inherit(order pitext.List, gone map[string]pitext.List) (inherited pitext.List, changed bool) {
	listed := map[pitext.Value]bool{}
	for _, item := range order {
		ref, _ := item.(pitext.Ref)
		items, dropped := gone[ref.Name]
		if changed = changed || dropped; !dropped {
			items = pitext.List{item}
		}
		for _, item := range items {
			if !listed[item] {
				inherited, listed[item] = append(inherited, item), true
			}
		}
	}
	return inherited, changed
}

func isHousekeeping(s *pitext.Statement) bool {
	name := s.Verb.String()
	isQuery := strings.HasSuffix(name, "Info") && len(s.Names) == 0 && !strings.HasPrefix(name, "piEvent") && !strings.HasPrefix(name, "piQueue")
	return isQuery || strings.HasSuffix(name, "Retain") || strings.HasSuffix(name, "Release")
}

func isExpectation(s *pitext.Statement) bool { return s.Verb == pitext.Expect || s.Verb == pitext.Read }

func isBuild(s *pitext.Statement) bool { return s.Verb == pitext.Verb(spec.ProgramBuild) }

func isAllocation(s *pitext.Statement) bool {
	return s.Verb == pitext.Buffer || strings.HasSuffix(s.Verb.String(), "Alloc")
}

// elsewhere chooses the statements that use memory, and none of the culprits'.
func elsewhere(all statements, culprits []int) func(int, *pitext.Statement) bool {
	isMemory, theirs := map[string]bool{}, map[string]bool{}
	for i := range all {
		s := &all[i]
		if isAllocation(s) && len(s.Names) > 0 {
			isMemory[s.Names[0]] = true
		}
		if slices.Contains(culprits, s.Line) {
			for name := range s.Uses() {
				theirs[name] = isMemory[name]
			}
		}
	}
	return func(_ int, s *pitext.Statement) (usesMemory bool) {
		for name := range s.Uses() {
			if theirs[name] {
				return false
			}
			usesMemory = usesMemory || isMemory[name]
		}
		return usesMemory
	}
}

// foldArgs moves the calls that set a kernel's arguments into its launches, which then stand alone.
func foldArgs(all statements) (folded statements) {
	held := map[pitext.Value]pitext.List{}
	for _, s := range all {
		kernel := s.Arg("kernel")
		index, _ := s.Arg("index").(pitext.Number)
		const maxArgs = 1 << 12
		if arg := kernelArg(&s); arg != nil && index < maxArgs {
			args := slices.Clone(held[kernel])
			for len(args) <= int(index) {
				args = append(args, nil)
			}
			args[index], held[kernel] = arg, args
			continue
		}
		if s.Verb.Param(pitext.KernelArgs) != nil {
			own, _ := s.Arg(pitext.KernelArgs).(pitext.List)
			args := slices.Concat(own, held[kernel][min(len(own), len(held[kernel])):])
			if slices.ContainsFunc(args, func(v pitext.Value) bool { return v == nil }) {
				return all
			}
			if held[kernel] = args; len(args) > 0 {
				s = s.With(pitext.KernelArgs, args)
			}
		}
		folded = append(folded, s)
	}
	return folded
}

// kernelArg returns the argument that s sets, if it sets one and must succeed.
func kernelArg(s *pitext.Statement) pitext.Value {
	if s.Verb != pitext.Verb(spec.KernelSetArg) && s.Verb != pitext.Verb(spec.KernelSetArgPointer) || s.Result != 0 || s.AnyResult {
		return nil
	}
	raw, isRaw := s.Arg("value").(pitext.Number)
	size, _ := s.Arg("size").(pitext.Number)
	switch {
	case !isRaw:
		return s.Arg("value")
	case s.Verb == pitext.Verb(spec.KernelSetArg):
		return pitext.Local(size)
	}
	return pitext.Data{{Form: pitext.Pointer, Pointers: []pitext.Ref{{Offset: int64(raw)}}}}
}

// unnameUnused asks for no event that nothing uses.
func unnameUnused(all statements) statements {
	all, used := slices.Clone(all), map[string]bool{}
	for i := len(all) - 1; i >= 0; i-- {
		s := &all[i]
		if named := s.Verb.Named(); named != nil && named.Optional && named.Name == "event" && len(s.Names) == 1 && !used[s.Names[0]] {
			s.Names = nil
		}
		for name := range s.Uses() {
			used[name] = true
		}
	}
	return all
}
