package host_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/pihost/pihost/host"
)

// A module is a .wasm file's bytes or, as here, a program in the text form.
var addTwo = []byte(`pi 1
p = piextUSMSharedAlloc(8)
write(p, u32(1, 2))
ran = piEnqueueKernelLaunch(add, 2, args=[p, 2])
piEventsWait(ran)
expect(p, u32(3, 4))
`)

// The program has called host.Main at the top of main.
func ExampleRun() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	result, err := host.Run(ctx, addTwo, host.Config{Backends: []string{host.Mock}, Stdout: os.Stdout})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict, result.ExitCode, "after", result.Usage.Commands, "command")
	// Output: exited 0 after 1 command
}

// With Check, the mock finds what hardware would let pass.
func ExampleRun_findings() {
	overrun := []byte("pi 1\np = piextUSMSharedAlloc(8)\nwrite(p, u32(1, 2))\npiEnqueueKernelLaunch(add, 3, args=[p, 2])\n")
	result, err := host.Run(context.Background(), overrun, host.Config{Backends: []string{host.Mock}, Check: true})
	if err != nil {
		log.Fatal(err)
	}
	fault := result.Findings[len(result.Findings)-1]
	fmt.Println(result.Verdict, fault.Kind, "at offset", fault.Memory.Offset)
	// Output: faulted out-of-bounds at offset 8
}

// A service keeps backends started ahead, and shares device memory among its jobs.
func ExamplePool() {
	pool := host.NewPool(2)
	defer pool.Close()
	config := host.Config{Backends: []string{host.Mock}, Pool: pool, Budget: host.NewBudget(1 << 30)}
	if err := pool.Fill(context.Background(), config); err != nil {
		log.Fatal(err)
	}
	statuses := make(chan int)
	for range 2 {
		go func() {
			result, _ := host.Run(context.Background(), addTwo, config)
			statuses <- result.Status()
		}()
	}
	fmt.Println(<-statuses, <-statuses)
	// Output: 0 0
}

func ExampleDescribe() {
	backends, err := host.Describe(context.Background(), host.Config{Backends: []string{host.Mock}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(backends[0].Platforms[0].Devices[0].Architecture, "simulated:", backends[0].Simulated)
	// Output: nvidia_gpu_sm_90 simulated: true
}
