package host

import (
	"fmt"
	"io"
	"os"
	"reflect"
	"sync"
)

// streams are what a run needs to copy between the caller's readers and writers and the runner's pipes.
type streams struct {
	copying sync.WaitGroup
	// writing lets one writer serve as several streams, and guards lost.
	writing sync.Mutex
	// lost is why some output never reached its writer.
	lost error
}

// input returns the file from which the runner reads.
func (r *run) input(reader io.Reader) *os.File {
	if file, ok := reader.(*os.File); ok {
		return file
	}
	if reader == nil {
		return r.own(os.Open(os.DevNull))
	}
	theirs, ours, err := os.Pipe()
	if err == nil {
		// Nobody waits for this: a reader cannot be interrupted.
		go func() {
			// The run ends first, or the guest would take part of its input for the whole.
			// If it is the pipe that failed, the run is over already.
			if _, err := io.Copy(ours, reader); err != nil {
				r.end(notRun(fmt.Errorf("cannot read the guest's input: %w", err)))
			} else {
				ours.Close()
			}
		}()
		r.own(ours, nil)
	}
	return r.own(theirs, err)
}

// guestOutput returns the files for the guest's stdout and stderr. One writer
// for both gets one pipe, which keeps the order of what is written to them.
func (r *run) guestOutput() (stdout, stderr *os.File) {
	c := &r.config
	limited := func(w io.Writer) *os.File {
		if _, isFile := w.(*os.File); w != nil && (!isFile || c.Limits.Output != 0) {
			w = limitedWriter{w, &r.output}
		}
		return r.fileFor("the guest's output", w)
	}
	stdout = limited(c.Stdout)
	if reflect.ValueOf(c.Stdout).Comparable() && c.Stdout == c.Stderr {
		return stdout, stdout
	}
	return stdout, limited(c.Stderr)
}

// fileFor returns the file to which the runner writes.
func (r *run) fileFor(what string, writer io.Writer) *os.File {
	if file, ok := writer.(*os.File); ok {
		return file
	}
	if writer == nil {
		return r.own(os.OpenFile(os.DevNull, os.O_WRONLY, 0))
	}
	ours, theirs, err := os.Pipe()
	if err == nil {
		r.copying.Go(func() {
			defer ours.Close()
			if _, err := io.Copy(lockedWriter{&r.writing, writer}, ours); err != nil {
				r.writing.Lock()
				defer r.writing.Unlock()
				r.lost = fmt.Errorf("cannot write %s: %w", what, err)
				r.end(notRun(r.lost))
			}
		})
	}
	return r.own(theirs, err)
}

// closeFiles returns once all output has been copied. The children must have let go of it.
func (r *run) closeFiles() {
	r.close()
	r.copying.Wait()
}

type lockedWriter struct {
	mu     *sync.Mutex
	writer io.Writer
}

func (w lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.writer.Write(p)
}
