package main

import (
	"fmt"
	"time"

	"github.com/pihost/pihost/bench/internal/job"
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

// row is one line of the table.
type row struct {
	name   string
	job    job.Job
	target target
	method method
	// skip names the sides that the row leaves out.
	skip  []side
	cores int           // how many cores the workers get; 0 for all
	limit time.Duration // for one side; 0 for the usual limit
	// mock holds the flags of a row that needs no GPU.
	mock string
}

func timed(name string, j job.Job, t target) row {
	return row{name: name, job: j, target: t, method: perOperation}
}

func work(workload, mode string, count, size, param uint32) job.Job {
	return job.Job{Workload: workload, Mode: mode, Rounds: 9, Count: count, Size: size, Param: param}
}

func launches(mode string, count, items uint32) job.Job { return work("launch", mode, count, items, 0) }

func copies(mode string, count, size uint32, from, to job.Memory) job.Job {
	j := work("copy", mode, count, size, 0)
	j.From, j.To = from, to
	return j
}

func fills(count, size, pattern uint32) job.Job { return work("fill", "plain", count, size, pattern) }

func allocations(kind job.Memory, count, smallest, doublings uint32) job.Job {
	return rounds(5, in(kind, work("alloc", "plain", count, smallest, doublings)))
}

func in(kind job.Memory, j job.Job) job.Job {
	j.To = kind
	return j
}

func rounds(n uint32, j job.Job) job.Job {
	j.Rounds = n
	return j
}

var (
	oneLaunch   = rounds(1, launches("plain", 1, 256))
	smallSolve  = work("cg", "plain", 50, 32, 0)
	millionFill = rounds(1, work("fill", "reuse", 1_000_000, 256, 4))
)

func coreRows() []row {
	const big = 256 * mib
	bigCopy := func(from, to job.Memory) job.Job { return rounds(5, copies("plain", 1, big, from, to)) }
	firstCopy := func(name string, from, to job.Memory) row {
		return row{name: name, job: rounds(1, copies("plain", 1, big, from, to)), target: faster(1), method: inNewProcess}
	}
	return []row{
		timed("launch", launches("plain", 4000, 256), faster(2.5)),
		timed("launch-loop", work("launch", "loop", 4000, 256, 8), faster(2.5)),
		timed("launch-mixed", launches("mixed", 4000, 256), faster(1.7)),
		timed("event-chain", launches("chain", 4000, 256), faster(2)),
		timed("copy-256B", copies("plain", 4000, 256, job.Host, job.Device), faster(5)),
		timed("fill-256B", fills(4000, 256, 4), faster(2.5)),
		timed("alloc-device", allocations(job.Device, 500, 64, 14), faster(20)),
		timed("alloc-host", allocations(job.Host, 200, 64, 14), faster(20)),
		timed("alloc-shared", allocations(job.Shared, 500, 64, 14), faster(20)),
		timed("heap-up-256M", bigCopy(job.Heap, job.Device), faster(3)),
		timed("heap-down-256M", bigCopy(job.Device, job.Heap), faster(3)),
		firstCopy("heap-up-first", job.Heap, job.Device),
		firstCopy("heap-down-first", job.Device, job.Heap),
		timed("fill-64M-by-32", rounds(5, fills(1, 64*mib, 32)), faster(100)),
		timed("host-up-256M", bigCopy(job.Host, job.Device), faster(0.97)),
		timed("host-down-256M", bigCopy(job.Device, job.Host), faster(0.97)),
		timed("launch-wait", launches("wait", 1000, 256), within(1.15)),
		timed("read-4B", copies("blocking", 1000, 4, job.Device, job.Heap), within(1.15)),
		timed("shared-kernel-256M", rounds(5, in(job.Shared, launches("wait", 10, big/4))), within(1.2)),
		{name: "start", job: oneLaunch, target: within(1.1).forCOnly(), method: startToExit(3)},
	}
}

func programRows() (rows []row) {
	for i, j := range []job.Job{
		smallSolve, work("cg", "plain", 50, 500, 0), work("cg", "plain", 20, 2048, 0),
		work("stencil", "plain", 400, 64, 0), work("stencil", "plain", 100, 1000, 0), work("stencil", "plain", 12, 4096, 0),
		work("pipeline", "plain", 400, 1000, 0), work("pipeline", "plain", 50, 250_000, 0), work("pipeline", "plain", 8, 4*mib, 0),
	} {
		target := faster(1)
		if i%3 == 0 { // each program's smallest size is bound by launches
			target = faster(2)
		}
		rows = append(rows, timed(fmt.Sprintf("%s-%d", j.Workload, j.Size), j, target))
	}
	return rows
}

// sweepRows times each kind of call at sizes that nothing was tuned for.
func sweepRows() (rows []row) {
	add := func(name string, j job.Job) { rows = append(rows, timed(name, rounds(5, j), target{})) }
	add("launch-3M-items", launches("plain", 200, 3_000_017))
	add("launch-no-event", launches("bare", 1500, 77))
	add("launch-burst-of-5", launches("plain", 5, 77))
	add("launch-unordered", launches("spread", 1500, 77))
	add("launch-barrier", launches("barrier", 500, 77))
	add("launch-poll", launches("poll", 300, 77))
	add("launch-profiled", launches("profile", 500, 77))
	add("launch-on-host", in(job.Host, launches("plain", 1000, 1001)))
	add("launch-on-shared", in(job.Shared, launches("plain", 1000, 1001)))
	add("prefetch-launch", in(job.Shared, launches("prefetch", 300, 1_000_003)))
	add("advise-launch", in(job.Shared, launches("advise", 300, 1_000_003)))
	add("new-kernel", launches("new-kernel", 200, 77))
	add("new-queue", launches("new-queue", 50, 77))
	add("new-program", launches("new-program", 3, 77))
	add("replay-37", work("replay", "plain", 50, 77, 37))
	for _, route := range []struct {
		name     string
		from, to job.Memory
	}{
		{"host-up", job.Host, job.Device}, {"host-down", job.Device, job.Host},
		{"heap-up", job.Heap, job.Device}, {"heap-down", job.Device, job.Heap}, {"device-copy", job.Device, job.Device},
	} {
		add(route.name+"-37B", copies("plain", 1000, 37, route.from, route.to))
		add(route.name+"-3MB", copies("plain", 5, 3_000_017, route.from, route.to))
	}
	add("host-up-70kB", copies("plain", 200, 70_001, job.Host, job.Device))
	add("write-13B", copies("blocking", 300, 13, job.Heap, job.Device))
	add("read-70kB", copies("blocking", 100, 70_001, job.Device, job.Heap))
	rows2D := copies("rows", 50, 77*kib, job.Host, job.Device)
	rows2D.Param = kib
	add("copy-2D-77kB", rows2D)
	add("memset-37B", fills(1000, 37, 1))
	add("memset-3MB", fills(5, 3_000_017, 1))
	add("fill-111B-by-3", fills(500, 111, 3))
	add("fill-3MB-by-12", fills(5, 3_000_012, 12))
	add("alloc-device-9MB", allocations(job.Device, 20, 3_000_000, 2))
	add("alloc-host-3MB", allocations(job.Host, 10, 1_000_000, 2))
	add("global-100B", work("global", "plain", 200, 100, 0))
	add("share-4kB", work("share", "plain", 200, 1001, 64))
	add("share-12MB", work("share", "plain", 3, 3_000_017, 1024))
	for _, subject := range []string{"pointer", "event", "device"} {
		add("query-"+subject, work("query", subject, 5000, 777, 0))
	}
	return rows
}

func loadRows() []row {
	return []row{
		{name: "idle-cpu", job: oneLaunch, target: atMost(1), method: idleCPU},
		{name: "long-wait-cpu", job: rounds(1, work("launch", "loop", 1, 32, 20_000_000)), method: busyCPU},
		{name: "1-core-launch", job: launches("plain", 2000, 256), method: perOperation, cores: 1},
		{name: "1-core-wait", job: launches("wait", 300, 256), method: perOperation, cores: 1},
		{name: "8-on-2-cores-cg", job: smallSolve, method: eightAtOnce, cores: 2, skip: []side{goGuest}, limit: 20 * time.Second},
		memoryRow("", 20*time.Second, native, goGuest),
	}
}

func memoryRow(mock string, limit time.Duration, skip ...side) row {
	return row{name: "10M-commands-growth", job: millionFill, target: atMost(16 * mib), method: memoryGrowth,
		mock: mock, skip: skip, limit: limit}
}

func mockRows() []row {
	const checking, unchecked = "--backend=mock", "--backend=mock --check=false"
	guestsOnly := []side{native}
	return []row{
		{name: "fill-against-rpc", job: fills(20_000, 64, 4), target: faster(100), method: againstRPC, mock: unchecked},
		{name: "start", job: oneLaunch, target: atMost(30e6).forGoAtMost(70e6), method: startToExit(15), mock: checking, skip: guestsOnly},
		{name: "peak-memory", job: oneLaunch, target: atMost(80 * mib).forCOnly(), method: peakMemory, mock: checking, skip: guestsOnly},
		{name: "idle-cpu", job: oneLaunch, target: atMost(1), method: idleCPU, mock: checking, skip: guestsOnly},
		memoryRow(unchecked, time.Minute, native),
	}
}

// allRows gives every row, named GROUP/ROW.
func allRows() (all []row) {
	for _, group := range []struct {
		name string
		rows []row
	}{{"core", coreRows()}, {"app", programRows()}, {"sweep", sweepRows()}, {"load", loadRows()}, {"mock", mockRows()}} {
		for _, r := range group.rows {
			r.name = group.name + "/" + r.name
			all = append(all, r)
		}
	}
	return all
}

// shrunk cuts a job down to what the mock runs in a moment.
func shrunk(j job.Job) job.Job {
	j.Rounds, j.Count = min(j.Rounds, 2), min(j.Count, job.Held+6)
	switch j.Workload {
	case "cg", "stencil":
		j.Count, j.Size = min(j.Count, 20), 9+j.Size%23
	case "copy", "fill":
		unit := max(j.Param, 1)
		j.Size = min(j.Size, 5003/unit*unit)
	case "alloc":
		j.Size = min(j.Size, 4096)
	default:
		j.Size, j.Param = min(j.Size, 1001), min(j.Param, 100)
	}
	return j
}
