package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// method is a way to take one figure.
type method struct {
	unit    unit
	measure func(context.Context, trial) (float64, error)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// timeOn gives the median time of an operation. The first quarter of the rounds only warms up.
func (t trial) timeOn(ctx context.Context, w *worker) (float64, error) {
	times, err := w.run(ctx, t.job, t.want)
	if err != nil {
		return 0, err
	}
	t.log.Printf("%s: %s: %s: rounds %.0f ns", t.name, t.side, t.job, times)
	return median(times[len(times)/4:]) / float64(t.job.Count), nil
}

// onKeptWorker measures on a process that serves many rows.
func onKeptWorker(u unit, measure func(trial, context.Context, *worker) (float64, error)) method {
	return method{u, func(ctx context.Context, t trial) (float64, error) {
		w, err := t.keptWorker(ctx)
		if err != nil {
			return 0, err
		}
		return measure(t, ctx, w)
	}}
}

// onNewWorker measures on a process of the row's own.
func onNewWorker(u unit, measure func(trial, context.Context, *worker) (float64, error)) method {
	return method{u, func(ctx context.Context, t trial) (float64, error) {
		w, err := t.newWorker(ctx)
		if err != nil {
			return 0, err
		}
		figure, err := measure(t, ctx, w)
		return figure, errors.Join(err, w.close(ctx))
	}}
}

var (
	perOperation = onKeptWorker(nanoseconds, trial.timeOn)
	inNewProcess = onNewWorker(nanoseconds, trial.timeOn)

	againstRPC = method{nanoseconds, func(ctx context.Context, t trial) (float64, error) {
		if t.side == native {
			return rpcRoundTrip(ctx)
		}
		return perOperation.measure(ctx, t)
	}}

	idleCPU = onKeptWorker(percentOfCore, func(t trial, ctx context.Context, w *worker) (float64, error) {
		if _, err := t.timeOn(ctx, w); err != nil {
			return 0, err
		}
		time.Sleep(100 * time.Millisecond)
		return w.cpuDuring(func() error {
			time.Sleep(500 * time.Millisecond)
			return nil
		})
	})

	busyCPU = onKeptWorker(percentOfCore, func(t trial, ctx context.Context, w *worker) (float64, error) {
		return w.cpuDuring(func() error {
			_, err := t.timeOn(ctx, w)
			return err
		})
	})

	peakMemory = onNewWorker(bytesOfMemory, func(t trial, ctx context.Context, w *worker) (float64, error) {
		if _, err := t.timeOn(ctx, w); err != nil {
			return 0, err
		}
		return w.memory("VmHWM")
	})

	// memoryGrowth compares resident memory after the tenth run of a job with that after the first.
	memoryGrowth = onNewWorker(bytesOfMemory, func(t trial, ctx context.Context, w *worker) (float64, error) {
		var resident [10]float64
		for i := range resident {
			_, err := t.timeOn(ctx, w)
			if err == nil {
				resident[i], err = w.memory("VmRSS")
			}
			if err != nil {
				return 0, err
			}
		}
		t.log.Printf("%s: %s: resident %.0f bytes", t.name, t.side, resident)
		return resident[9] - resident[0], nil
	})

	eightAtOnce = method{nanoseconds, func(ctx context.Context, t trial) (float64, error) {
		var workers [8]*worker
		var times [8]float64
		each := func(do func(i int) error) error {
			var group errgroup.Group
			for i := range workers {
				group.Go(func() error { return do(i) })
			}
			return group.Wait()
		}
		err := each(func(i int) (err error) {
			workers[i], err = t.newWorker(ctx)
			return err
		})
		if err == nil {
			err = each(func(i int) (err error) {
				times[i], err = t.timeOn(ctx, workers[i])
				return err
			})
		}
		return median(times[:]), errors.Join(err, each(func(i int) error {
			if workers[i] == nil {
				return nil
			}
			return workers[i].close(ctx)
		}))
	}}
)

// startToExit times whole runs of a job.
func startToExit(runs int) method {
	// The kept worker's start has filled the compile caches.
	return onKeptWorker(nanoseconds, func(t trial, ctx context.Context, _ *worker) (float64, error) {
		times := make([]float64, runs)
		for i := range times {
			began := time.Now()
			if _, err := inNewProcess.measure(ctx, t); err != nil {
				return 0, err
			}
			times[i] = float64(time.Since(began))
		}
		t.log.Printf("%s: %s: runs %.0f ns", t.name, t.side, times)
		return median(times), nil
	})
}
