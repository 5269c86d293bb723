package ur_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// prefixesVariable lists conda prefixes, each with intel-sycl-rt and intel-opencl-rt of one release.
const prefixesVariable = "PIHOST_TEST_UR"

var programs string

func TestMain(m *testing.M) {
	defer func() { os.RemoveAll(programs) }()
	m.Run()
}

var buildPrograms = sync.OnceValue(func() (err error) {
	if programs, err = os.MkdirTemp("", "pihost-ur"); err != nil {
		return err
	}
	if said, err := exec.Command("go", "build", "-buildvcs=false", "-o", programs, "../../cmd/pihost", "../../cmd/pihost-backend-ur").CombinedOutput(); err != nil {
		return errors.New(string(said))
	}
	return nil
})

// prefixes skips unless the runtime is there, and builds the programs.
func prefixes(t testing.TB) []string {
	listed := filepath.SplitList(os.Getenv(prefixesVariable))
	if len(listed) == 0 {
		t.Skipf("no Unified Runtime: %s names no conda prefix with intel-sycl-rt and intel-opencl-rt", prefixesVariable)
	}
	if testing.Short() {
		t.Skip("the backend runs in a process of its own, which the race detector does not see")
	}
	if err := buildPrograms(); err != nil {
		t.Fatal(err)
	}
	return listed
}

// releaseIn reads conda's own record, such as 2025.3.
func releaseIn(t testing.TB, prefix string) string {
	records, _ := filepath.Glob(prefix + "/conda-meta/intel-sycl-rt-*.json")
	if len(records) != 1 {
		t.Fatalf("%s has no intel-sycl-rt", prefix)
	}
	return strings.TrimPrefix(filepath.Base(records[0]), "intel-sycl-rt-")[:len("2025.3")]
}

// native returns a command for a program of testdata that calls UR directly.
func native(t testing.TB, prefix, name, folder string) *exec.Cmd {
	source, _ := filepath.Abs("testdata/" + name + ".c")
	program, lib := filepath.Join(folder, name), prefix+"/lib"
	said, err := exec.Command("gcc", "-O2", "-Wall", "-Werror", "-I"+prefix+"/include", source, "-L"+lib, "-lur_loader", "-Wl,-rpath,"+lib, "-o", program).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	cmd := exec.Command(program)
	cmd.Env = []string{"UR_ADAPTERS_FORCE_LOAD=" + lib + "/libur_adapter_opencl.so.0"}
	return cmd
}

// runScripts adds "status N PROGRAM ..." and "native NAME", which builds and runs one of testdata's programs on $UR.
func runScripts(t *testing.T, pattern string, variables ...string) {
	root, _ := filepath.Abs("../..")
	files, _ := filepath.Glob("testdata/script/" + pattern)
	cache := t.TempDir()
	testscript.Run(t, testscript.Params{
		Files: files,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(append(env.Vars, variables...), "ROOT="+root, "PIHOST_CACHE="+cache, "PATH="+programs+":"+os.Getenv("PATH"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
					ts.Fatalf("it ended with %v, want status %s", exit, args[0])
				}
			},
			"native": func(ts *testscript.TestScript, _ bool, args []string) {
				cmd := native(t, ts.Getenv("UR"), args[0], ts.MkAbs("."))
				ts.Check(ts.Exec("env", append(cmd.Env, cmd.Path)...))
			},
		},
	})
}

func TestEachRelease(t *testing.T) {
	for _, prefix := range prefixes(t) {
		release := releaseIn(t, prefix)
		t.Run(release, func(t *testing.T) {
			runScripts(t, "each_*.txtar", "UR="+prefix, "PIHOST_UR_LOADER="+prefix, "RELEASE="+release)
		})
	}
}

func TestTwoReleases(t *testing.T) {
	byRelease := map[string]string{}
	for _, prefix := range prefixes(t) {
		byRelease[releaseIn(t, prefix)] = prefix
	}
	if byRelease["2025.2"] == "" || byRelease["2025.3"] == "" {
		t.Skipf("%s lacks 2025.2 or 2025.3", prefixesVariable)
	}
	runScripts(t, "both_*.txtar", "OLD="+byRelease["2025.2"], "NEW="+byRelease["2025.3"], "UR="+byRelease["2025.3"])
}
