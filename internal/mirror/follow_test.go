package mirror_test

import (
	"bytes"
	"testing"

	"github.com/pihost/pihost/plugins"
)

// byAddress is a backend that takes a store from any part of a view.
type byAddress struct{ *device }

func (d byAddress) Store(t plugins.Transfer, _ []byte) error {
	copy(d.own[t.Address-deviceBase:], d.guest[t.View:][:t.Size])
	return nil
}

type deaf struct{}

func (deaf) Loaded([]byte, uint64, uint64) {}
func (deaf) Written(uint64, uint64)        {}

func TestAFollowedAllocationStartsAsItsView(t *testing.T) {
	r := newPagedRig(t)
	r.Follow(deaf{})
	const at, size, written = mib, 11*mib + 5, 5 * mib
	own := r.device.own[at:][:size+1]
	fill(own, 0xEE)
	must(t, r.Add(backendNumber, byAddress{r.device}, plugins.Transfer{Allocation: 1, Address: deviceBase + at, View: at, Size: size}))
	r.memory[at+written] = 7
	r.launch()
	want := make([]byte, size+1)
	want[written], want[size] = 7, 0xEE
	if !bytes.Equal(own, want) {
		t.Error("the device does not have the view's bytes, and those alone")
	}
}
