// Bundle builds all that a GPU run needs into build/gpu, for a machine with no Go and no clang.
// See docs/performance.md.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pihost/pihost/bench/internal/archive"
	"github.com/pihost/pihost/bench/internal/build"
	"github.com/pihost/pihost/internal/guesttest"
)

var (
	gpuTestSource = regexp.MustCompile(`guesttest\.(Each|Targets|GPU)\b|libcuda\.Open\(`)
	gpuSubtest    = regexp.MustCompile(`(?m)^=== RUN +(\S+?)/gpu[^/\n]*$`)
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("bundle: ")
	tests := flag.String("tests", "", "take only the tests of packages that match this `pattern`; none for no tests")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q", flag.Arg(0))
	}
	if err := bundle(*tests); err != nil {
		log.Fatal(err)
	}
}

func bundle(pattern string) error {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	module, err := build.Find()
	if err != nil {
		return err
	}
	stage, err := os.MkdirTemp("", "pihost-bundle")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	// Some tests run as an ordinary user.
	if err := errors.Join(os.Chmod(stage, 0o755), module.Programs(stage)); err != nil {
		return err
	}
	if err := module.Go(nil, "build", filepath.Join(stage, archive.Bench), "./bench"); err != nil {
		return err
	}
	if err := addTests(module, stage, wanted); err != nil {
		return err
	}

	out := filepath.Join(string(module), "build", "gpu")
	if err := module.Go([]string{"CGO_ENABLED=0"}, "build", filepath.Join(out, "run"), "./bench/bundle/run"); err != nil {
		return err
	}
	file := filepath.Join(out, archive.File)
	if err := archive.Pack(file, stage); err != nil {
		return err
	}
	info, err := os.Stat(file)
	if err == nil {
		fmt.Printf("%s: %.1f MiB. From the checkout's root: build/gpu/run LOG_FOLDER\n", file, float64(info.Size())/(1<<20))
	}
	return err
}

func addTests(module build.Module, stage string, wanted *regexp.Regexp) error {
	dirs, err := gpuTestDirs(module)
	if err != nil {
		return err
	}
	var packages []archive.TestPackage
	for _, dir := range dirs {
		if !wanted.MatchString(dir) {
			continue
		}
		p := archive.TestPackage{Dir: dir, Binary: strings.ReplaceAll(dir, "/", "_") + ".test"}
		if err := module.Go(nil, "test", filepath.Join(stage, p.Binary), "-c", "-vet=off", "./"+dir); err != nil {
			return err
		}
		if p.WithTargets, err = saveGuests(module, stage, p); err != nil {
			return err
		}
		fmt.Println("tests of", dir)
		packages = append(packages, p)
	}
	manifest, err := json.Marshal(packages)
	return errors.Join(err, os.WriteFile(filepath.Join(stage, archive.Manifest), manifest, 0o666))
}

// gpuTestDirs finds the packages whose tests use a GPU target or open the driver.
func gpuTestDirs(module build.Module) (dirs []string, err error) {
	const testFiles = `{{range .TestGoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{range .XTestGoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`
	list, err := module.Run(nil, "go", "list", "-e", "-f", testFiles, "./...")
	if err != nil {
		return nil, err
	}
	for file := range strings.FieldsFuncSeq(string(list), func(r rune) bool { return r == '\n' }) {
		source, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		if gpuTestSource.Match(source) {
			dirs = append(dirs, strings.TrimPrefix(filepath.Dir(file), string(module)+"/"))
		}
	}
	return slices.Compact(dirs), nil
}

// saveGuests runs a package's tests so that they write their guests into the bundle.
// It returns the tests and subtests that have GPU subtests.
func saveGuests(module build.Module, stage string, p archive.TestPackage) (tests []string, err error) {
	cmd := exec.Command(filepath.Join(stage, p.Binary), "-test.v", "-test.timeout=5m")
	cmd.Dir = filepath.Join(string(module), p.Dir)
	cmd.Env = append(os.Environ(), guesttest.SaveEnv+"="+filepath.Join(stage, archive.Guests))
	out, err := cmd.CombinedOutput()
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		// The failure may have nothing to do with the GPU, and must not hold up the other packages.
		log.Printf("warning: tests of %s fail here, so guests may be missing:", p.Dir)
		for line := range bytes.Lines(out) {
			if bytes.Contains(line, []byte("--- FAIL")) || bytes.HasPrefix(line, []byte("panic")) {
				os.Stderr.Write(line)
			}
		}
	} else if err != nil {
		return nil, err
	}
	for _, match := range gpuSubtest.FindAllSubmatch(out, -1) {
		tests = append(tests, string(match[1]))
	}
	slices.Sort(tests)
	return slices.Compact(tests), nil
}
