package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pihost/pihost/bench/internal/archive"
)

const testLimit = 60 * time.Second

// tests runs the packages side by side, and prints a line for each with the names of what failed.
func (r *runner) tests(pattern string, flags []string) error {
	packages, err := r.testPackages(pattern)
	if err != nil {
		return err
	}
	logFile, err := r.openLog("tests.log")
	if err != nil {
		return err
	}
	defer logFile.Close()

	var running sync.WaitGroup
	var reporting sync.Mutex
	failures := 0
	for _, p := range packages {
		running.Go(func() {
			var out bytes.Buffer
			args := []string{"-test.v", "-test.timeout=" + testLimit.String(), "-test.run=" + r.selection(p)}
			cmd := r.command(&out, filepath.Join(r.bundle, p.Binary), append(args, flags...)...)
			cmd.Dir, cmd.WaitDelay = p.Dir, time.Second
			began := time.Now()
			err := cmd.Run()

			reporting.Lock()
			defer reporting.Unlock()
			fmt.Fprintf(logFile, "#### %s\n%s\n", p.Dir, &out)
			fmt.Print(summary(p.Dir, out.String(), time.Since(began), err))
			if err != nil {
				failures++
			}
		})
	}
	running.Wait()
	if failures > 0 {
		return fmt.Errorf("tests failed in %d of %d packages: see %s", failures, len(packages), logFile.Name())
	}
	return nil
}

func (r *runner) testPackages(pattern string) (packages []archive.TestPackage, err error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	manifest, err := os.ReadFile(filepath.Join(r.bundle, archive.Manifest))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(manifest, &packages); err != nil {
		return nil, err
	}
	packages = slices.DeleteFunc(packages, func(p archive.TestPackage) bool { return !wanted.MatchString(p.Dir) })
	if len(packages) == 0 {
		return nil, fmt.Errorf("the bundle has no tests of a package that matches %q", pattern)
	}
	return packages, nil
}

// selection is the pattern of a package's GPU tests.
func (r *runner) selection(p archive.TestPackage) string {
	target := "^gpu"
	if r.rehearse {
		target = "^mock-unchecked-plain$"
	}
	pattern := "^TestGPU"
	for _, name := range p.WithTargets {
		pattern += "|^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$/" + target
	}
	return pattern
}

var (
	outcomeLine = regexp.MustCompile(`(?m)^ *--- (PASS|FAIL|SKIP): (\S+)`)
	crashLine   = regexp.MustCompile(`(?m)^(panic|fatal error): .{0,150}`)
)

// summary counts only the innermost tests, since a test whose subtests all skip is said to pass.
func summary(dir, output string, took time.Duration, err error) string {
	const shown = 6
	outcomes := outcomeLine.FindAllStringSubmatch(output, -1)
	names := map[string][]string{}
	for i, outcome := range outcomes {
		isParent := i+1 < len(outcomes) && strings.HasPrefix(outcomes[i+1][2], outcome[2]+"/")
		if !isParent {
			names[outcome[1]] = append(names[outcome[1]], outcome[2])
		}
	}
	verdict := "ok  "
	if err != nil {
		verdict = "FAIL"
	}
	text := fmt.Sprintf("%s %s: %d passed, %d failed, %d skipped, %.1f s\n",
		verdict, dir, len(names["PASS"]), len(names["FAIL"]), len(names["SKIP"]), took.Seconds())
	details := append(crashLine.FindAllString(output, 1), names["FAIL"]...)
	if len(details) == 0 && err != nil {
		details = []string{err.Error()}
	}
	for _, detail := range details[:min(len(details), shown)] {
		text += "     " + detail + "\n"
	}
	return text
}
