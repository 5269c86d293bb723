package main

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pihost/pihost/bench/internal/job"
)

//go:embed kernels.ptx
var kernels string

// worker is a process that runs jobs: see package job.
type worker struct {
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	stderr strings.Builder // to be read only after the process has ended
	device string
	ended  bool
}

// startWorker returns once the worker has opened its device.
func startWorker(ctx context.Context, command []string, cores int) (*worker, error) {
	w := &worker{cmd: exec.Command(command[0], command[1:]...)}
	w.cmd.Stderr, w.cmd.WaitDelay = &w.stderr, time.Second
	out, err := w.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	w.out = bufio.NewReader(out)
	if w.in, err = w.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := startOnCores(w.cmd, cores); err != nil {
		return nil, err
	}
	w.device, err = w.ask(ctx, fmt.Sprintf("%d\n%s", len(kernels), kernels))
	return w, err
}

// startOnCores confines a process, and so its children, to the last cores that this one may use.
func startOnCores(cmd *exec.Cmd, cores int) error {
	if cores == 0 {
		return cmd.Start()
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all unix.CPUSet
	if err := unix.SchedGetaffinity(0, &all); err != nil {
		return err
	}
	few := all
	for cpu := 0; few.Count() > cores; cpu++ {
		few.Clear(cpu)
	}
	if err := unix.SchedSetaffinity(0, &few); err != nil {
		return err
	}
	return errors.Join(cmd.Start(), unix.SchedSetaffinity(0, &all))
}

func (w *worker) killAtEndOf(ctx context.Context) (cancel func() bool) {
	return context.AfterFunc(ctx, func() { _ = w.cmd.Process.Kill() })
}

// ask sends text and reads one line. After an error, the worker has ended.
func (w *worker) ask(ctx context.Context, text string) (string, error) {
	defer w.killAtEndOf(ctx)()
	// A worker that has stopped reading has stopped writing too.
	_, _ = io.WriteString(w.in, text)
	line, err := w.out.ReadString('\n')
	if err == nil {
		return strings.TrimSpace(line), nil
	}
	if err := w.close(ctx); err != nil {
		return "", err
	}
	return "", errors.New("the worker ended without an answer")
}

// run gives the nanoseconds of each round, if the job's results were right.
func (w *worker) run(ctx context.Context, j job.Job, want job.Digest) ([]float64, error) {
	line, err := w.ask(ctx, j.String()+"\n")
	if err != nil {
		return nil, err
	}
	var got job.Digest
	fields := strings.Fields(line)
	if _, err := fmt.Sscan(line, &got.Sum, &got.SumOfSums); err != nil || len(fields) != 2+int(j.Rounds) {
		return nil, fmt.Errorf("the worker answered %q", line)
	}
	if got != want {
		return nil, fmt.Errorf("wrong result: digest %x, not %x", got, want)
	}
	times := make([]float64, j.Rounds)
	for i := range times {
		if times[i], err = strconv.ParseFloat(fields[2+i], 64); err != nil {
			return nil, err
		}
	}
	return times, nil
}

// close lets the worker exit, and reports a failure, once.
func (w *worker) close(ctx context.Context) error {
	if w.ended {
		return nil
	}
	defer w.killAtEndOf(ctx)()
	w.ended = true
	w.in.Close()
	if err := w.cmd.Wait(); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return fmt.Errorf("%w: %s", err, w.stderr.String())
	}
	return nil
}
