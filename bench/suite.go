package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pihost/pihost/bench/internal/build"
	"github.com/pihost/pihost/bench/internal/job"
	"github.com/pihost/pihost/bench/internal/model"
)

// side is one of the three programs that run each job.
type side int

const (
	native side = iota
	cGuest
	goGuest
	sideCount
)

func (s side) String() string { return [...]string{"native", "C", "Go"}[s] }

const (
	usualLimit = 10 * time.Second
	// The table ends with this many failures, cut to this length. The log has them all.
	shownFailures, shownLength = 8, 200
)

// suite runs rows and prints the table.
type suite struct {
	dir      string   // holds what package build makes
	flags    []string // for pihost run
	sides    []side
	rehearse bool
	// passes is how many times the table is run, each time in new processes.
	passes int
	log    *log.Logger

	kept     map[workerKey]*worker
	failures []string
}

type workerKey struct {
	side  side
	mock  string
	cores int
}

// trial is one side of one row.
type trial struct {
	*suite
	row
	side side
	want job.Digest
}

func (t trial) newWorker(ctx context.Context) (*worker, error) {
	if t.side == native {
		return startWorker(ctx, []string{filepath.Join(t.dir, build.Native)}, t.cores)
	}
	mock := t.mock
	if mock == "" && t.rehearse {
		mock = "--backend=mock --check=false --shared=plain"
	}
	guest := map[side]string{cGuest: build.CGuest, goGuest: build.GoGuest}[t.side]
	command := slices.Concat([]string{filepath.Join(t.dir, "pihost"), "run"}, strings.Fields(mock), t.flags, []string{filepath.Join(t.dir, guest)})
	w, err := startWorker(ctx, command, t.cores)
	if err == nil && mock == "" && strings.HasSuffix(w.device, job.Simulated) {
		return nil, errors.Join(errors.New("pihost chose the mock, not a GPU"), w.close(ctx))
	}
	return w, err
}

func (t trial) keptWorker(ctx context.Context) (*worker, error) {
	key := workerKey{t.side, t.mock, t.cores}
	if w := t.kept[key]; w != nil && !w.ended {
		return w, nil
	}
	w, err := t.newWorker(ctx)
	if err == nil {
		t.kept[key] = w
	}
	return w, err
}

func (s *suite) fail(what string, err error) {
	s.log.Printf("%s: %v", what, err)
	s.failures = append(s.failures, what+": "+strings.Join(strings.Fields(err.Error()), " "))
}

// expectations models every job before any is timed, so that the modelling disturbs nothing.
func expectations(rows []row) []job.Digest {
	digests := make([]job.Digest, len(rows))
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i, r := range rows {
		group.Go(func() error {
			digests[i] = model.Digest(r.job)
			return nil
		})
	}
	_ = group.Wait()
	runtime.GC()
	return digests
}

// deviceName starts the first row's worker on each side, which also fills the compile caches.
func (s *suite) deviceName(ctx context.Context, first row) string {
	name := "no device"
	for _, side := range s.sides {
		if side == native && first.mock != "" {
			continue
		}
		limited, cancel := context.WithTimeout(ctx, 3*usualLimit)
		if w, err := (trial{suite: s, row: first, side: side}).keptWorker(limited); err == nil {
			name = w.device
		}
		cancel()
	}
	return name
}

func (s *suite) measure(ctx context.Context, r row, want job.Digest) (cells [sideCount]cell) {
	limit := cmp.Or(r.limit, usualLimit)
	for _, side := range s.sides {
		if slices.Contains(r.skip, side) {
			continue
		}
		began := time.Now()
		limited, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer in %v", limit))
		figure, err := r.method.measure(limited, trial{s, r, side, want})
		cancel()
		s.log.Printf("%s: %s: took %.2f s", r.name, side, time.Since(began).Seconds())
		cells[side] = cell{figure: figure, taken: err == nil, failed: err != nil}
		if err != nil {
			s.fail(fmt.Sprintf("%s, %s", r.name, side), err)
		}
	}
	return cells
}

// run prints each row as it ends. It reports whether all ran and gave right results.
func (s *suite) run(ctx context.Context, rows []row, out io.Writer) bool {
	began := time.Now()
	s.kept = map[workerKey]*worker{}
	digests := expectations(rows)
	fmt.Fprintf(out, "%s, %d CPU cores", s.deviceName(ctx, rows[0]), runtime.NumCPU())
	if len(s.flags) > 0 {
		fmt.Fprintf(out, ", with %s", strings.Join(s.flags, " "))
	}
	if s.passes > 1 {
		fmt.Fprintf(out, ", medians of %d passes", s.passes)
	}
	if s.rehearse {
		fmt.Fprint(out, ". A rehearsal: the figures mean nothing")
	}
	fmt.Fprintf(out, ".\n\n%s\n", tableHeader)
	results := make([][][sideCount]cell, len(rows))
	for pass := 1; pass <= s.passes; pass++ {
		for i, r := range rows {
			if ctx.Err() == nil {
				results[i] = append(results[i], s.measure(ctx, r, digests[i]))
			}
			// Past the limit, a row still shows the passes that it had.
			if pass == s.passes && len(results[i]) > 0 {
				fmt.Fprintln(out, r.line(medians(results[i])))
			}
		}
		s.closeWorkers()
	}
	if whole := len(results[len(rows)-1]); whole < s.passes {
		s.failures = slices.Insert(s.failures, 0, fmt.Sprintf("pass %d did not reach its last row: %v", whole+1, context.Cause(ctx)))
	}

	fmt.Fprintf(out, "\n%d rows in %.0f s, with %d failures.\n", len(rows), time.Since(began).Seconds(), len(s.failures))
	for _, failure := range s.failures[:min(len(s.failures), shownFailures)] {
		fmt.Fprintf(out, "- %.*s\n", shownLength, failure)
	}
	return len(s.failures) == 0
}

func (s *suite) closeWorkers() {
	ctx, cancel := context.WithTimeout(context.Background(), usualLimit)
	defer cancel()
	for _, w := range s.kept {
		w.in.Close() // so that all exit at once
	}
	for key, w := range s.kept {
		if err := w.close(ctx); err != nil {
			s.fail(fmt.Sprintf("at exit, %s", key.side), err)
		} else if w.stderr.Len() > 0 {
			s.log.Printf("%s said: %s", key.side, w.stderr.String())
		}
	}
	clear(s.kept)
}

// medians gives each side its middle figure. A side that failed in any pass has failed.
func medians(passes [][sideCount]cell) (middle [sideCount]cell) {
	for side := range middle {
		var cells []cell
		for _, pass := range passes {
			cells = append(cells, pass[side])
		}
		slices.SortFunc(cells, func(a, b cell) int { return cmp.Compare(a.figure, b.figure) })
		if middle[side] = cells[len(cells)/2]; slices.ContainsFunc(cells, func(c cell) bool { return c.failed }) {
			middle[side] = cell{failed: true}
		}
	}
	return middle
}
