// Pgo writes cmd/pihost/default.pgo, the profile by which the compiler inlines a guest's start
// and the path of its calls. It runs the benchmark's workers. See CONTRIBUTING.md.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strings"
	"time"

	"github.com/google/pprof/profile"
	"github.com/google/renameio/v2"
	"github.com/tetratelabs/wazero"

	"github.com/pihost/pihost/bench/internal/build"
	"github.com/pihost/pihost/bench/internal/job"
	"github.com/pihost/pihost/host"
)

// jobs take about as long as each other, and have little work for the mock's executor.
var jobs = []job.Job{
	{Workload: "copy", Mode: "plain", Count: 4000, Size: 16, From: job.Host},
	{Workload: "copy", Mode: "blocking", Count: 500, Size: 4, To: job.Heap},
	{Workload: "fill", Mode: "plain", Count: 4000, Size: 16, Param: 4},
	{Workload: "launch", Mode: "plain", Count: 3000, Size: 1},
	{Workload: "alloc", Mode: "plain", Count: 4000, Size: 64, Param: 14},
	{Workload: "alloc", Mode: "plain", Count: 2000, Size: 64, Param: 14, To: job.Host},
}

const repeats = 30

// The runner and the mock are this program too. They inherit nothing, so all find the folder by this file's path.
var root, scratch = func() (build.Module, string) {
	_, source, _, _ := runtime.Caller(0)
	return build.Module(filepath.Join(source, "../../..")), filepath.Join(source, "../../../build/pgo")
}()

func main() {
	go profileForever()
	host.Main()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

// profileForever writes a file for each second, since the process ends without notice.
func profileForever() {
	for i := 0; ; i++ {
		var second bytes.Buffer
		if err := pprof.StartCPUProfile(&second); err != nil {
			log.Fatal(err)
		}
		time.Sleep(time.Second)
		pprof.StopCPUProfile()
		if err := renameio.WriteFile(filepath.Join(scratch, fmt.Sprintf("%d-%d.pprof", os.Getpid(), i)), second.Bytes(), 0o666); err != nil {
			log.Fatal(err)
		}
	}
}

func run() error {
	if err := errors.Join(os.RemoveAll(scratch), os.MkdirAll(scratch, 0o777), root.Guests(scratch)); err != nil {
		return err
	}
	if err := errors.Join(load(), work()); err != nil {
		return err
	}
	merged, err := merge()
	if err != nil {
		return err
	}
	var out bytes.Buffer
	if err := merged.Write(&out); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(string(root), "cmd/pihost/default.pgo"), out.Bytes(), 0o666)
}

// merge keeps only what the compiler reads, which leaves out this machine's paths.
func merge() (*profile.Profile, error) {
	files, _ := filepath.Glob(filepath.Join(scratch, "*.pprof")) // the pattern is sound
	var parts []*profile.Profile
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		part, err := profile.ParseData(data)
		if err != nil {
			return nil, err
		}
		part.Mapping = nil
		for _, l := range part.Location {
			l.Mapping, l.Address = nil, 0
		}
		for _, f := range part.Function {
			f.Filename = ""
		}
		parts = append(parts, part)
	}
	return profile.Merge(parts)
}

// load does what a runner does at its start, which is over too soon to profile there.
func load() error {
	guest, err := os.ReadFile(filepath.Join(scratch, build.GoGuest))
	ctx := context.Background()
	for i := 0; i < 2*repeats && err == nil; i++ {
		var cache wazero.CompilationCache
		if cache, err = wazero.NewCompilationCacheWithDir(scratch); err == nil {
			_, err = wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().WithCompilationCache(cache)).CompileModule(ctx, guest)
			err = errors.Join(err, cache.Close(ctx))
		}
	}
	return err
}

func work() error {
	guest, err := os.ReadFile(filepath.Join(scratch, build.CGuest))
	if err != nil {
		return err
	}
	kernels, err := os.ReadFile(filepath.Join(string(root), "bench/kernels.ptx"))
	if err != nil {
		return err
	}
	var lines string
	for _, j := range jobs {
		j.Rounds = 60
		lines += j.String() + "\n"
	}
	input := fmt.Sprintf("%d\n%s%s", len(kernels), kernels, strings.Repeat(lines, repeats))
	result, err := host.Run(context.Background(), guest, host.Config{
		Backends: []string{host.Mock}, Unconfined: true, Stdin: strings.NewReader(input), Stderr: os.Stderr,
	})
	if err == nil && result.Status() != 0 {
		err = fmt.Errorf("the worker ended with status %d: %s", result.Status(), result.Message)
	}
	return err
}
