// Package reduce shrinks a .pi program while it fails in the same way.
package reduce

import (
	"context"
	"crypto/sha256"
	"iter"
	"slices"

	"github.com/pihost/pihost/internal/pitext"
)

// Test reports whether a candidate still fails. Its statements keep the Line
// that they had in the original. Several calls may be under way at once.
type Test func(ctx context.Context, candidate *pitext.Program) bool

// Config describes a reduction.
type Config struct {
	Test Test
	// Culprits are the lines of the statements that the failure names, which are never dropped.
	Culprits []int
	// Jobs is how many candidates are tried at once. The result does not depend on it.
	Jobs int
	// Progress, if not nil, hears of each improvement.
	Progress func(best *pitext.Program)
}

type statements = []pitext.Statement

type reducer struct {
	Config
	ctx  context.Context
	best pitext.Program
	// seen has every candidate that was judged, so none is run twice and no edits can go in a circle.
	seen     map[[sha256.Size]byte]bool
	improved bool
}

// Reduce returns the smallest program that it finds, or has found by the time
// ctx ends. The program must pass the test, and its files must be embedded.
func Reduce(ctx context.Context, program *pitext.Program, config Config) *pitext.Program {
	config.Jobs = max(config.Jobs, 1)
	r := &reducer{Config: config, ctx: ctx, best: *program, seen: map[[sha256.Size]byte]bool{sha256.Sum256(program.Format()): true}}
	r.cutBroadly()
	for r.improved = true; r.improved && ctx.Err() == nil; {
		r.improved = false
		r.dropRuns()
		r.try(foldArgs(r.best.Statements))
		r.try(unnameUnused(r.best.Statements))
		r.sweep(1, true, func(int) iter.Seq[statements] { return scaleDown(r.best.Statements) })
		r.sweep(len(r.best.Statements), true, func(i int) iter.Seq[statements] { return simplify(r.best.Statements, i) })
	}
	return &r.best
}

// cutBroadly tries the guesses that remove most of a recording in one run each.
func (r *reducer) cutBroadly() {
	if len(r.Culprits) > 0 {
		last := slices.Max(r.Culprits)
		r.try(r.without(func(_ int, s *pitext.Statement) bool { return s.Line > last }))
	}
	r.try(foldArgs(r.best.Statements))
	for _, isOfKind := range []func(*pitext.Statement) bool{isHousekeeping, isExpectation} {
		r.try(r.without(func(_ int, s *pitext.Statement) bool { return isOfKind(s) }))
	}
	if len(r.Culprits) > 0 && !r.try(r.without(func(_ int, s *pitext.Statement) bool { return !isBuild(s) })) {
		r.try(r.without(elsewhere(r.best.Statements, r.Culprits)))
	}
}

// dropRuns drops runs of statements, from half of the program down to one at a time.
func (r *reducer) dropRuns() {
	for size := len(r.best.Statements); size > 1; {
		size = (min(size, len(r.best.Statements)) + 1) / 2
		r.sweep((len(r.best.Statements)+size-1)/max(size, 1), false, func(run int) iter.Seq[statements] {
			return slices.Values([]statements{r.without(func(i int, _ *pitext.Statement) bool { return i/size == run })})
		})
	}
}

// sweep tries the edits of each unit, from the last to the first. An edit may
// change later units only. After one that is taken it goes on to the next unit, unless again is set.
func (r *reducer) sweep(units int, again bool, edits func(unit int) iter.Seq[statements]) {
	for units > 0 {
		unit, taken := r.takeFirst(func(yield func(int, statements) bool) {
			for unit := units - 1; unit >= 0; unit-- {
				for candidate := range edits(unit) {
					if !yield(unit, candidate) {
						return
					}
				}
			}
		})
		if units = unit; taken && again {
			units++
		}
	}
}

func (r *reducer) try(candidate statements) bool {
	_, taken := r.takeFirst(func(yield func(int, statements) bool) { yield(0, candidate) })
	return taken
}

// trial is a candidate whose test is under way.
type trial struct {
	unit    int
	program pitext.Program
	hash    [sha256.Size]byte
	passed  chan bool
}

// takeFirst makes the first candidate that passes the best, and returns its unit. It keeps Jobs tests going meanwhile.
func (r *reducer) takeFirst(candidates iter.Seq2[int, statements]) (unit int, taken bool) {
	ctx, cancel := context.WithCancel(r.ctx)
	var running []*trial
	defer func() {
		cancel()
		for _, t := range running {
			<-t.passed
		}
	}()
	settleOldest := func() {
		t := running[0]
		running, r.seen[t.hash] = running[1:], true
		// A run that an interrupt has cut short proves nothing.
		if taken = <-t.passed && ctx.Err() == nil; taken {
			unit, r.best, r.improved = t.unit, t.program, true
		}
	}
	for unit, candidate := range candidates {
		t := &trial{unit: unit, program: pitext.Program{Options: r.best.Options, Statements: candidate}, passed: make(chan bool, 1)}
		text := t.program.Format()
		if t.hash = sha256.Sum256(text); r.seen[t.hash] {
			continue
		}
		if _, err := pitext.Parse(text); err != nil {
			continue
		}
		go func() { t.passed <- r.Test(ctx, &t.program) }()
		if running = append(running, t); len(running) == r.Jobs {
			settleOldest()
		}
		if taken || ctx.Err() != nil {
			break
		}
	}
	for !taken && len(running) > 0 {
		settleOldest()
	}
	if taken && r.Progress != nil {
		r.Progress(&r.best)
	}
	return unit, taken
}
