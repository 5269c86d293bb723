package mock_test

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
)

// A fault is a program, and parts of the one report that it must give. The rig
// numbers calls and their events from 1.
var faults = []struct {
	name, profile string
	program       func(r *rig, q plugins.ObjectID)
	report        []string
	warning       bool
}{
	{name: "one byte past the end", program: func(r *rig, q plugins.ObjectID) {
		r.launch(q, "store_byte", 1, r.alloc(abi.MemDevice, 13).at(13))
	}, report: []string{"out-of-bounds: kernel store_byte of launch (call 2", "1 byte at offset 13 of the device allocation", "kernels.cu:17", "allocated by alloc (call 1"}},
	{name: "one byte before the start", program: func(r *rig, q plugins.ObjectID) {
		r.alloc(abi.MemHost, 256)
		r.launch(q, "store_byte", 1, r.alloc(abi.MemHost, 256).at(-1))
	}, report: []string{"out-of-bounds: ", "offset -1 of the host allocation", "allocated by alloc (call 2"}},
	{name: "a word that straddles the end", program: func(r *rig, q plugins.ObjectID) {
		r.launch(q, "store", 512, r.alloc(abi.MemShared, 2047), 1)
	}, report: []string{"out-of-bounds: ", "4 bytes at offset 2044 of the shared allocation", "group [1 0 0], item [255 0 0]"}},
	{name: "past a variable", program: func(r *rig, q plugins.ObjectID) {
		r.launch(q, "store_total", 5)
	}, report: []string{"out-of-bounds: ", "offset 16 of the variable total", "item [4 0 0]"}},
	{name: "a null pointer", program: func(r *rig, q plugins.ObjectID) {
		r.launch(q, "store_byte", 1, buffer{})
	}, report: []string{"illegal-address: ", "address 0x0, which is in no allocation"}},
	{name: "another device's memory", profile: "two-gpus", program: func(r *rig, q plugins.ObjectID) {
		r.device = 0
		theirs := r.alloc(abi.MemDevice, 4)
		r.device = 1
		r.launch(q, "store_byte", 1, theirs)
	}, report: []string{"illegal-address: ", "without peer access"}},
	{name: "a misaligned word", program: func(r *rig, q plugins.ObjectID) {
		r.launch(q, "store", 1, r.alloc(abi.MemDevice, 64).at(2), 1)
	}, report: []string{"misaligned: ", "4 bytes at offset 2"}},
	{name: "a launch after a free that has not retired", program: func(r *rig, q plugins.ObjectID) {
		d := r.alloc(abi.MemDevice, 64)
		r.launch(q, "store", 16, d, 1)
		r.free(d)
		r.launch(q, "store_byte", 1, d)
	}, report: []string{"use-after-free: kernel store_byte", "freed by free (call 3"}},
	{name: "a stale pointer to storage that is in use again", program: func(r *rig, q plugins.ObjectID) {
		view := r.nextView
		old := r.alloc(abi.MemHost, 64)
		r.free(old)
		r.backend.Release(old.id)
		r.nextView = view
		r.alloc(abi.MemHost, 64)
		r.launch(q, "store_byte", 1, old)
	}, report: []string{"use-after-free: ", "allocated by alloc (call 1", "freed by free (call 2"}},

	{name: "a branch on unwritten memory", program: func(r *rig, q plugins.ObjectID) {
		d := r.alloc(abi.MemDevice, 64)
		r.fill(q, d, 60, 0)
		r.launch(q, "branch", 16, d, r.alloc(abi.MemHost, 64))
	}, report: []string{"unwritten: kernel branch", "offset 60 of the device allocation", "item [15 0 0]"}},
	{name: "unwritten memory copied on the device and then out", program: func(r *rig, q plugins.ObjectID) {
		a, b := r.alloc(abi.MemDevice, 1024), r.alloc(abi.MemDevice, 1024)
		r.fill(q, a, 512, 0)
		r.copy(q, b, a, 1024)
		r.copy(q, r.alloc(abi.MemUnknown, 1024), b, 1024)
	}, report: []string{"unwritten: copy (call 6", "512 bytes at offset 512"}},
	{name: "unwritten memory copied over written memory and then out", program: func(r *rig, q plugins.ObjectID) {
		d := r.alloc(abi.MemDevice, 1024)
		r.fill(q, d, 1024, 0)
		r.copy(q, d.at(256), r.alloc(abi.MemDevice, 512), 512)
		r.copy(q, r.alloc(abi.MemHost, 1024), d, 1024)
	}, report: []string{"unwritten: copy (call 6", "512 bytes at offset 256"}},
	{name: "a kernel that copies out an allocation that nothing wrote", program: func(r *rig, q plugins.ObjectID) {
		link := r.alloc(abi.MemHost, 8)
		binary.LittleEndian.PutUint64(link.view, uint64(r.alloc(abi.MemDevice, 4).Address))
		r.launch(q, "follow", 1, link, r.alloc(abi.MemHost, 4))
	}, report: []string{"unwritten: kernel follow", "copies out a device allocation that nothing wrote"}},
	{name: "a kernel that copies out padding", warning: true, program: func(r *rig, q plugins.ObjectID) {
		link, d := r.alloc(abi.MemHost, 8), r.alloc(abi.MemDevice, 4)
		binary.LittleEndian.PutUint64(link.view, uint64(d.Address))
		r.fill(q, d, 1, 0)
		r.launch(q, "follow", 1, link, r.alloc(abi.MemHost, 4))
	}, report: []string{"unwritten: kernel follow", "may be padding", "3 bytes at offset 1"}},
	{name: "a word that nothing wrote", program: func(r *rig, q plugins.ObjectID) {
		r.copy(q, r.alloc(abi.MemHost, 4), r.alloc(abi.MemDevice, 4), 4)
	}, report: []string{"unwritten: ", "4 bytes of device memory"}},
	{name: "padding, copied out twice", warning: true, program: func(r *rig, q plugins.ObjectID) {
		d, h := r.alloc(abi.MemDevice, 128), r.alloc(abi.MemHost, 128)
		r.launch(q, "store", 16, d, 2)
		r.copy(q, h, d, 128)
		r.copy(q, h, d, 128)
	}, report: []string{"unwritten: ", "64 bytes of device memory that nothing wrote, which may be padding"}},
	{name: "the ends of pitched rows", warning: true, program: func(r *rig, q plugins.ObjectID) {
		d := r.alloc(abi.MemDevice, 2048)
		r.launch(q, "store", 4, d, 128)
		r.copy(q, r.alloc(abi.MemHost, 2048), d, 2048)
	}, report: []string{"may be padding"}},

	{name: "a kernel that does not wait for its input", program: func(r *rig, _ plugins.ObjectID) {
		q, d := r.queue(outOfOrder), r.alloc(abi.MemDevice, 64)
		r.fill(q, d, 64, 0)
		r.wait(r.launch(q, "branch", 16, d, r.alloc(abi.MemHost, 64)))
	}, report: []string{"race: kernel branch of launch (call 4, event 4) reads", "that fill (call 2, event 2) writes", "event 2 is missing"}},
	{name: "a read that does not wait for its kernel", program: func(r *rig, q plugins.ObjectID) {
		d := r.alloc(abi.MemDevice, 64)
		r.launch(q, "store", 16, d, 1)
		r.wait(r.copy(r.queue(inOrder), r.alloc(abi.MemUnknown, 64), d, 64))
	}, report: []string{"race: copy (call 4", "event 2 is missing", "in kernel store"}},
	{name: "two fills with one value that share one byte", program: func(r *rig, q plugins.ObjectID) {
		d := r.alloc(abi.MemDevice, 64)
		r.fill(q, d, 32, 0)
		r.fill(r.queue(inOrder), d.at(31), 32, 0)
	}, report: []string{"race: ", "1 byte at offset 31"}},
	{name: "a command that ran without the guest's knowing", program: func(r *rig, q plugins.ObjectID) {
		d := r.alloc(abi.MemDevice, 64)
		r.look(plugins.Look{Kind: plugins.LookRoom, Commands: []event{r.fill(q, d, 64, 0)}})
		r.fill(r.queue(inOrder), d, 64, 0)
	}, report: []string{"race: ", "event 2 is missing"}},
	{name: "a wait that comes too late", program: func(r *rig, q plugins.ObjectID) {
		d := r.alloc(abi.MemDevice, 64)
		first := r.fill(q, d, 64, 0)
		r.fill(r.queue(inOrder), d, 64, 0)
		r.wait(first)
	}, report: []string{"race: "}},
	{name: "an atomic and a fill", program: func(r *rig, q plugins.ObjectID) {
		s := r.alloc(abi.MemShared, 4)
		r.fill(q, s, 4, 0)
		r.launch(r.queue(inOrder), "count", 1, s)
	}, report: []string{"race: ", "atomically updates"}},
	{name: "a kernel and a copy of its variable", program: func(r *rig, q plugins.ObjectID) {
		r.launch(q, "store_total", 4)
		total := must(r.backend.(plugins.GlobalFinder).FindGlobal(r.program, "total"))
		r.copy(r.queue(inOrder), r.alloc(abi.MemHost, 16), buffer{Region: plugins.Region{Address: total.Address, Kind: abi.MemDevice}}, 16)
	}, report: []string{"race: ", "of the variable total"}},

	{name: "a write to the source of a copy", program: func(r *rig, q plugins.ObjectID) {
		source := r.alloc(abi.MemUnknown, 10000)
		r.copy(q, r.alloc(abi.MemDevice, 10000), source, 10000)
		source.view[9999] = 1
	}, report: []string{"guest-write: ", "copy (call 3, event 3) reads", "1 byte at offset 1058575 of the guest memory"}},
	{name: "a write to the last row of a copy, and one between rows", program: func(r *rig, q plugins.ObjectID) {
		dst, src := r.alloc(abi.MemDevice, 64), r.alloc(abi.MemHost, 1024)
		dst.Pitch, src.Pitch = 16, 256
		r.submit("copy", &plugins.Command{Op: plugins.OpCopy, Queue: q, Dst: dst.Region, Src: src.Region, Width: 16, Height: 4})
		src.view[16], src.view[783] = 1, 1
	}, report: []string{"guest-write: ", "offset 783 of the host allocation"}},
	{name: "a staging buffer used again too soon", program: func(r *rig, q plugins.ObjectID) {
		staging, d := r.alloc(abi.MemHost, 64), r.alloc(abi.MemDevice, 128)
		for i := range 2 {
			staging.view[8] = byte(i + 1)
			r.copy(q, d.at(64*i), staging, 64)
		}
	}, report: []string{"guest-write: ", "copy (call 3,", "offset 8 of the host allocation"}},
	{name: "a write to a kernel's output", program: func(r *rig, q plugins.ObjectID) {
		s := r.alloc(abi.MemShared, 8<<20)
		r.launch(q, "store", 16, s, 1)
		s.words()[3] = 99
	}, report: []string{"guest-write: ", "kernel store", "writes", "offset 12 of the shared allocation"}},
	{name: "a write to what a kernel reaches by a pointer", program: func(r *rig, q plugins.ObjectID) {
		link, value := r.alloc(abi.MemShared, 8), r.alloc(abi.MemShared, 4)
		binary.LittleEndian.PutUint64(link.view, uint64(value.Address))
		r.launch(q, "follow", 1, link, r.alloc(abi.MemDevice, 4))
		value.view[0] = 1
	}, report: []string{"guest-write: ", "allocated by alloc (call 2"}},
	{name: "a write to other managed memory", profile: "gtx1660-windows", program: writeBesideKernel,
		report: []string{"managed-access: ", "kernel store", "offset 5 of the shared allocation"}},

	{name: "no barrier", program: func(r *rig, q plugins.ObjectID) {
		r.launch(q, "swap", 64, r.alloc(abi.MemDevice, 256), 0)
	}, report: []string{"shared-race: kernel swap", "the other: thread"}},
	{name: "two barriers", program: func(r *rig, q plugins.ObjectID) {
		r.launch(q, "two_barriers", 64, r.alloc(abi.MemDevice, 256))
	}, report: []string{"divergent-barrier: ", "kernel two_barriers"}},
	{name: "a flag that nobody sets", program: func(r *rig, q plugins.ObjectID) {
		mailbox := r.alloc(abi.MemHost, 16)
		r.launch(q, "relay", 1, mailbox, mailbox.at(8))
		r.wait(r.fill(q, mailbox, 4, 1))
	}, report: []string{"deadlock: ", "kernel relay", "item [0 0 0]", "which holds up fill (call 3"}},
	{name: "two kernels that wait for each other", program: func(r *rig, q plugins.ObjectID) {
		a, b := r.alloc(abi.MemHost, 8), r.alloc(abi.MemHost, 8)
		r.launch(r.queue(inOrder), "relay", 1, a, b)
		r.launch(q, "relay", 1, b, a)
		r.wait(r.fill(q, b, 4, 1))
	}, report: []string{"deadlock: a wait can never end: kernel relay of launch (call 4", "which holds up fill (call 5", "kernels.cu:31", "allocated by alloc (call 2"}},
}

func writeBesideKernel(r *rig, q plugins.ObjectID) {
	other := r.alloc(abi.MemShared, 64)
	r.launch(q, "store", 16, r.alloc(abi.MemDevice, 64), 1)
	other.view[5] = 1
}

func TestFindings(t *testing.T) {
	for _, fault := range faults {
		t.Run(fault.name, func(t *testing.T) {
			t.Parallel()
			options := checked
			if fault.profile != "" {
				options = on(fault.profile, checked)
			}
			r := newRig(t, options)
			fault.program(r, r.queue(inOrder))
			r.exit()
			if len(r.findings) != 1 || r.findings[0].Warning != fault.warning || fault.warning != (len(r.failures) == 0) {
				t.Fatalf("findings: %+v\nfailures: %v", r.findings, r.failures)
			}
			report := strings.Join(r.findings[0].Lines(), "\n")
			t.Log(report)
			for _, part := range fault.report {
				if !strings.Contains(report, part) {
					t.Errorf("the report lacks %q", part)
				}
			}
		})
	}
}

func TestAWriteBesideAKernelIsRightElsewhere(t *testing.T) {
	for _, options := range []plugins.Options{checked, on("gtx1660-windows", plugins.Options{Check: true, Shared: plugins.SharedPlain})} {
		r := newRig(t, options)
		writeBesideKernel(r, r.queue(inOrder))
		r.mustBeClean()
	}
}

// More commands and more stretches of memory come between the two than the checker keeps at full detail.
func TestARaceIsFoundAcrossManyCommands(t *testing.T) {
	const between = 140_000
	for _, flags := range []abi.QueueFlags{inOrder, outOfOrder} {
		t.Run(flags.String(), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, checked)
			q, d := r.queue(flags), r.alloc(abi.MemDevice, between)
			for i := range between {
				r.fill(q, d.at(i), 1, 1)
			}
			other := r.queue(flags)
			r.copy(other, r.alloc(abi.MemHost, 1), d.at(1), 1, event(3)) // waits for that byte's fill
			r.wait(r.fill(other, d.at(between/2), 1, 2))
			if r.exit(); len(r.findings) != 1 || r.findings[0].Memory.Offset != between/2 {
				t.Errorf("findings: %v", r.findings)
			}
		})
	}
}
