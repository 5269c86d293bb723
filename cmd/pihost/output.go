package main

import (
	"bytes"
	"io"

	"github.com/pihost/pihost/internal/outfile"
)

// outputFlag is a file that a run fills, and that is replaced once the run is over.
type outputFlag struct {
	path    string
	content bytes.Buffer
}

// writer is nil if the flag was not given. It fails now, and not after a long run, if the file cannot be there.
func (o *outputFlag) writer() (io.Writer, error) {
	if o.path == "" {
		return nil, nil
	}
	return &o.content, outfile.Check(o.path)
}

// save leaves the file alone if the run never started.
func (o *outputFlag) save() error {
	if o.content.Len() == 0 {
		return nil
	}
	return outfile.Write(o.path, o.content.Bytes())
}
