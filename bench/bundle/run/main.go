// Run unpacks the bundle beside it, and runs the GPU tests and the benchmark from it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/pihost/pihost/bench/internal/archive"
)

const usage = `Usage, from the checkout's root: build/gpu/run [-rehearse] LOG_FOLDER [PART]

With no part, it runs the tests and then the benchmark. The parts:
  tests [PACKAGES [FLAG...]]  GPU tests of the packages that match a pattern, with test flags such as -test.run
  bench [FLAG...]             the benchmark; see bench -help
  sh SCRIPT                   a shell script, with the unpacked bundle in $BUNDLE and on PATH

It adds to tests.log, bench.md and bench.log in the folder. With -rehearse, the mock stands in for the GPU.
`

type runner struct {
	bundle, logs string
	rehearse     bool
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("run: ")
	var r runner
	flag.BoolVar(&r.rehearse, "rehearse", false, "")
	flag.Usage = func() { fmt.Fprint(os.Stderr, usage) }
	flag.Parse()
	if flag.NArg() == 0 {
		flag.Usage()
		os.Exit(2)
	}
	r.logs = flag.Arg(0)
	if err := r.run(flag.Args()[1:]); err != nil {
		log.Fatal(err)
	}
}

func (r *runner) run(part []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if r.bundle, err = os.MkdirTemp("", "pihost-gpu"); err != nil {
		return err
	}
	defer os.RemoveAll(r.bundle)
	// Some tests run as an ordinary user.
	err = errors.Join(os.Chmod(r.bundle, 0o755), os.MkdirAll(r.logs, 0o777), archive.Unpack(filepath.Join(filepath.Dir(self), archive.File), r.bundle))
	switch {
	case err != nil:
		return err
	case len(part) == 0:
		return errors.Join(r.tests("", nil), r.bench(nil))
	case part[0] == "tests" && len(part) == 1:
		return r.tests("", nil)
	case part[0] == "tests":
		return r.tests(part[1], part[2:])
	case part[0] == "bench":
		return r.bench(part[1:])
	case part[0] == "sh" && len(part) == 2:
		return r.command(os.Stdout, "/bin/sh", "-c", part[1]).Run()
	}
	return fmt.Errorf("no part %q\n%s", part, usage)
}

// command sets the variables that package guesttest and pihost read.
func (r *runner) command(out io.Writer, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = out, out
	cmd.Env = append(os.Environ(), "BUNDLE="+r.bundle, "PATH="+r.bundle+":"+os.Getenv("PATH"),
		"PIHOST_BACKEND_PATH="+r.bundle, "PIHOST_TEST_GUESTS="+filepath.Join(r.bundle, archive.Guests))
	return cmd
}

func (r *runner) openLog(name string) (*os.File, error) {
	return os.OpenFile(filepath.Join(r.logs, name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
}

func (r *runner) bench(flags []string) error {
	table, err := r.openLog("bench.md")
	if err != nil {
		return err
	}
	defer table.Close()
	args := []string{"-dir", r.bundle, "-log", filepath.Join(r.logs, "bench.log"), fmt.Sprint("-rehearse=", r.rehearse)}
	if err := r.command(io.MultiWriter(os.Stdout, table), filepath.Join(r.bundle, archive.Bench), append(args, flags...)...).Run(); err != nil {
		return fmt.Errorf("the benchmark failed: %w", err)
	}
	return nil
}
