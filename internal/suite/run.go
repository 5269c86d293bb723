package suite

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pihost/pihost/host"
)

// Options say how to run a suite.
type Options struct {
	// Backends and Profiles choose the columns.
	Backends, Profiles []string
	// Config is what every run starts from. A case adds to its Reverted and Inject.
	Config host.Config
	// Flags are those behind Config's AspectTable, Limits and Unconfined, for replay commands.
	Flags []string
	// Timeout is for the cases that set none.
	Timeout time.Duration
	// Seeds is how many seeds a simulated cell tries, from Config.Seed up. Like Jobs, it is at least 1.
	Seeds uint64
	// SeedChosen makes Config.Seed overrule a .pi file's.
	SeedChosen bool
	Jobs       int
	Shard      Shard
	// Progress, unless nil, hears of each finished run, one at a time.
	Progress func(Progress)

	// pool hides a real driver's start and exit behind the other runs.
	pool *host.Pool
}

// Progress counts runs, of which a cell has one for each seed.
type Progress struct {
	Done, Total uint64
	// Bad counts cells.
	Bad int
}

// Run runs every case on every target that it is for. If ctx ends first, the
// report keeps what was found, and the unfinished cells count as skipped.
func Run(ctx context.Context, cases []Case, options Options) (*Report, error) {
	start := time.Now()
	targets, err := targetsOf(options.Backends, options.Profiles, cases)
	if err != nil {
		return nil, err
	}
	var describing errgroup.Group
	describing.SetLimit(options.Jobs)
	for _, target := range targets {
		describing.Go(func() error { return target.describe(ctx, options.Config) })
	}
	if err := describing.Wait(); err != nil {
		return nil, err
	}
	cells, err := plan(cases, targets, options.Shard)
	if err != nil {
		return nil, err
	}
	options.pool = host.NewPool(options.Jobs)
	defer options.pool.Close()
	(&scheduler{Options: options}).runAll(ctx, cells)
	report := &Report{Format: reportFormat, Results: cells, Interrupted: ctx.Err() != nil, Elapsed: time.Since(start)}
	for i := range cases {
		if !slices.ContainsFunc(targets, cases[i].isFor) {
			report.Elsewhere = append(report.Elsewhere, cases[i].Name)
		}
	}
	report.Targets = slices.DeleteFunc(targets, func(t *Target) bool {
		return !slices.ContainsFunc(cells, func(cell Result) bool { return cell.target == t })
	})
	return report, nil
}

// plan returns the shard's cells. Those that will run have no status yet.
func plan(cases []Case, targets []*Target, shard Shard) ([]Result, error) {
	cells := []Result{}
	count, runnable := 0, false
	whyNot := "each is for another backend or profile"
	for i := range cases {
		c := &cases[i]
		for _, t := range targets {
			if !c.isFor(t) {
				continue
			}
			cell := Result{Test: c.Name, Target: t.Name, Simulated: t.Simulated, Expected: c.Expect, test: c, target: t}
			if cell.Reason = c.obstacle(t.device); cell.Reason == "" {
				runnable = true
			} else {
				cell.Status, whyNot = Skip, c.Name+" on "+t.Name+" "+cell.Reason
			}
			// Skipped cells count too, so that shards on unlike machines agree.
			if count++; shard.holds(count) {
				cells = append(cells, cell)
			}
		}
	}
	if !runnable {
		return nil, errors.New("no test can run: " + whyNot)
	}
	return cells, nil
}

// scheduler spreads runs over the jobs, those of one cell's seeds included.
type scheduler struct {
	Options
	mu       sync.Mutex // guards progress and the cells
	progress Progress
}

func (s *scheduler) seedsOf(cell *Result) uint64 {
	switch {
	case cell.Status == Skip:
		return 0
	case cell.Simulated:
		return s.Seeds
	}
	return 1
}

func (s *scheduler) runAll(ctx context.Context, cells []Result) {
	for i := range cells {
		s.progress.Total += s.seedsOf(&cells[i])
	}
	var running errgroup.Group
	running.SetLimit(s.Jobs)
	for i := range cells {
		cell := &cells[i]
		planned, seeds := *cell, s.seedsOf(cell)
		first := s.Config.Seed
		if !s.SeedChosen {
			first = cmp.Or(planned.test.asks.seed, first)
		}
		for n := uint64(0); n < seeds && ctx.Err() == nil && !s.giveUp(cell, seeds-n); n++ {
			running.Go(func() error {
				if run := s.attempt(ctx, planned, first+n); ctx.Err() == nil {
					s.record(cell, run)
				}
				return nil
			})
		}
	}
	_ = running.Wait() // no task fails
	for i := range cells {
		if cell := &cells[i]; !cell.Status.Bad() && cell.Runs < s.seedsOf(cell) {
			cell.Status, cell.Reason = Skip, "interrupted"
		}
	}
}

// giveUp drops a cell's remaining seeds once one has gone wrong. Seeds start in
// order, so every lower one still ends, and the lowest bad one is always found.
func (s *scheduler) giveUp(cell *Result, remaining uint64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cell.Status.Bad() {
		s.progress.Total -= remaining
	}
	return cell.Status.Bad()
}

func (s *scheduler) record(cell *Result, run Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seconds, runs := cell.Seconds+run.Seconds, cell.Runs+1
	firstBad := run.Status.Bad() && !cell.Status.Bad()
	if cell.Status == "" || firstBad || (run.Status.Bad() == cell.Status.Bad() && run.Seed < cell.Seed) {
		*cell = run
	}
	cell.Seconds, cell.Runs = seconds, runs
	s.progress.Done++
	if firstBad {
		s.progress.Bad++
	}
	if s.Progress != nil {
		s.Progress(s.progress)
	}
}
