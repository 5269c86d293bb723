package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// statusField reads a number from a process's status file.
func statusField(pid int, name string) (value int, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err == nil {
		_, rest, _ := bytes.Cut(status, []byte("\n"+name+":"))
		_, err = fmt.Fscan(bytes.NewReader(rest), &value)
	}
	return value, err
}

// processes lists the worker's process and all its descendants.
func (w *worker) processes() []int {
	children := map[int][]int{}
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		var pid int
		_, _ = fmt.Sscanf(dir, "/proc/%d", &pid)
		if parent, err := statusField(pid, "PPid"); err == nil {
			children[parent] = append(children[parent], pid)
		}
	}
	family := []int{w.cmd.Process.Pid}
	for i := 0; i < len(family); i++ {
		family = append(family, children[family[i]]...)
	}
	return family
}

// memory adds up a size from the status of each process. Pages of files count
// once, as in the process that maps the most: on the mock all run the same program.
func (w *worker) memory(field string) (float64, error) {
	var own, files float64
	for _, pid := range w.processes() {
		size, sizeErr := statusField(pid, field)
		mapped, err := statusField(pid, "RssFile")
		if err := errors.Join(sizeErr, err); err != nil {
			return 0, err
		}
		own, files = own+float64(size)-float64(mapped), max(files, float64(mapped))
	}
	return (own + files) * kib, nil
}

func cpuTime(pids []int) (total time.Duration, err error) {
	for _, pid := range pids {
		var used unix.Timespec
		// This is the clock that clock_getcpuclockid(3) gives.
		if err := unix.ClockGettime(int32(^pid<<3|2), &used); err != nil {
			return 0, err
		}
		total += time.Duration(used.Nano())
	}
	return total, nil
}

// cpuDuring gives the percentage of one core that the worker's processes use during a call.
func (w *worker) cpuDuring(call func() error) (float64, error) {
	pids := w.processes()
	before, err := cpuTime(pids)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	if err := call(); err != nil {
		return 0, err
	}
	after, err := cpuTime(pids)
	return 100 * float64(after-before) / float64(time.Since(began)), err
}
