// Bench times pihost against native CUDA and prints a Markdown table. See docs/performance.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pihost/pihost/bench/internal/build"
)

func main() {
	serveIfPlugin()
	ok, err := run(os.Args[1:], os.Stdout)
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
	}
	if !ok {
		os.Exit(1)
	}
}

func run(args []string, out io.Writer) (ok bool, err error) {
	s := suite{log: log.New(io.Discard, "", log.Lmicroseconds)}
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	pattern := flags.String("rows", "", "run the rows that match this `pattern` (default: the GPU rows, or with no GPU ^mock/)")
	sides := flags.String("sides", "native,C,Go", "run these `sides`")
	runFlags := flags.String("flags", "", "more `flags` for pihost run")
	logFile := flags.String("log", "", "add each round's time and whole error messages to this `file`")
	limit := flags.Duration("limit", 90*time.Second, "stop the whole table after this `time`")
	list := flags.Bool("list", false, "list the rows and their jobs")
	flags.IntVar(&s.passes, "passes", 1, "run the table this many `times`, in new processes, and give medians")
	flags.BoolVar(&s.rehearse, "rehearse", false, "run the GPU rows on the mock, at small sizes")
	flags.StringVar(&s.dir, "dir", "", "take the programs from this `folder` instead of building them")
	_ = flags.Parse(args)
	if flags.NArg() > 0 {
		return false, fmt.Errorf("unexpected argument %q: choose rows with -rows", flags.Arg(0))
	}
	if s.passes < 1 {
		return false, fmt.Errorf("-passes is %d, not 1 or more", s.passes)
	}
	s.flags = strings.Fields(*runFlags)

	_, noGPU := os.Stat("/dev/nvidiactl")
	gpuRows := noGPU == nil || s.rehearse || *list
	rows, err := chooseRows(*pattern, gpuRows, s.rehearse)
	if err != nil {
		return false, err
	}
	if *list {
		for _, r := range rows {
			fmt.Fprintf(out, "%-28s %s\n", r.name, r.job)
		}
		return true, nil
	}
	if s.sides, err = chooseSides(*sides); err != nil {
		return false, err
	}
	if *logFile != "" {
		file, err := os.OpenFile(*logFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
		if err != nil {
			return false, err
		}
		defer file.Close()
		s.log.SetOutput(file)
	}
	if s.dir, err = programs(s.dir); err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), *limit, fmt.Errorf("the table's limit of %v passed", *limit))
	defer cancel()
	if s.rehearse && !s.hasDriver(ctx) {
		s.sides = slices.DeleteFunc(s.sides, func(s side) bool { return s == native })
	}
	return s.run(ctx, rows, out), nil
}

func (s *suite) hasDriver(ctx context.Context) bool {
	w, err := trial{suite: s, side: native}.newWorker(ctx)
	return err == nil && w.close(ctx) == nil
}

func chooseRows(pattern string, gpuRows, rehearse bool) (rows []row, err error) {
	matcher, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	for _, r := range allRows() {
		needsGPU := r.mock == ""
		if !matcher.MatchString(r.name) || needsGPU && !gpuRows || !needsGPU && gpuRows && pattern == "" {
			continue
		}
		if rehearse {
			r.job = shrunk(r.job)
		}
		rows = append(rows, r)
	}
	switch {
	case len(rows) > 0:
		return rows, nil
	case gpuRows:
		return nil, fmt.Errorf("no row matches %q: see -list", pattern)
	}
	return nil, errors.New("there is no NVIDIA GPU, so only the mock/ rows can run: see -rehearse")
}

func chooseSides(list string) (sides []side, err error) {
	for name := range strings.SplitSeq(list, ",") {
		chosen := native
		for chosen < sideCount && !strings.EqualFold(chosen.String(), strings.TrimSpace(name)) {
			chosen++
		}
		if chosen == sideCount {
			return nil, fmt.Errorf("no side %q: choose from native, C and Go", name)
		}
		sides = append(sides, chosen)
	}
	return sides, nil
}

// programs gives the folder of the programs, and builds them into build/bench if none is named.
func programs(dir string) (string, error) {
	if dir != "" {
		return filepath.Abs(dir)
	}
	module, err := build.Find()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(string(module), "build", "bench")
	return dir, module.Programs(dir)
}
