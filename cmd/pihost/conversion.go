package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/outfile"
	"github.com/pihost/pihost/internal/pitext"
	"github.com/pihost/pihost/internal/plural"
)

// conversionOutput is the -o of reduce, import and export, which each turn one file into another.
type conversionOutput struct{ path string }

func (o *conversionOutput) register(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&o.path, "output", "o", "", "write to `FILE` (default: stdout)")
}

func (o *conversionOutput) toStdout() bool { return o.path == "" || o.path == "-" }

// readInput reads a file, or stdin for "-", once it has checked that the output can be written and is another file.
func (o *conversionOutput) readInput(path string, limit host.Bytes) ([]byte, error) {
	if !o.toStdout() {
		if err := outfile.Check(o.path); err != nil {
			return nil, err
		}
	}
	if path == "-" {
		return io.ReadAll(io.LimitReader(os.Stdin, int64(limit)+1)) // one byte over is enough to be refused
	}
	in, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if out, err := os.Stat(o.path); err == nil && os.SameFile(in, out) {
		return nil, fmt.Errorf("the output would replace the input, %s: choose another name", path)
	}
	if host.Bytes(in.Size()) > limit {
		return nil, fmt.Errorf("%s is over the limit of %v", path, limit)
	}
	return readModule(path, limit)
}

func inputName(path string) string {
	if path == "-" {
		return "stdin"
	}
	return path
}

// readProgram returns a .pi file's text, and its program with the files that it refers to.
func (o *conversionOutput) readProgram(path string) ([]byte, *pitext.Program, error) {
	text, err := o.readInput(path, pitext.MaxFileSize)
	if err != nil {
		return nil, nil, err
	}
	if len(text) > 0 && text[0] == 0 {
		return nil, nil, fmt.Errorf("%s is not a .pi file: `pihost run --record FILE.pi` makes one from a guest", path)
	}
	program, err := pitext.Parse(text)
	if err == nil {
		err = program.Embed(pitext.FolderOf(path))
	}
	return text, program, inFile(path, err)
}

// inFile names the file in an error that has a line.
func inFile(path string, err error) error {
	if mistake, ok := errors.AsType[*pitext.Error](err); ok {
		mistake.File = inputName(path)
	}
	return err
}

func (o *conversionOutput) write(text []byte) error {
	if o.toStdout() {
		_, err := os.Stdout.Write(text)
		return err
	}
	return outfile.Write(o.path, text)
}

// withHeading prints a program with a comment after its first line.
func withHeading(p *pitext.Program, heading string) []byte {
	version, rest, _ := bytes.Cut(p.Format(), []byte("\n"))
	return slices.Concat(version, []byte("\n"), pitext.Comment(heading), rest)
}

func statementCount(p *pitext.Program) string {
	return plural.Count(len(p.Statements), "statement")
}
