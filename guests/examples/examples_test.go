//go:build !wasip1

package examples_test

import (
	"os"
	"testing"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/guesttest"
)

func TestMain(m *testing.M) {
	host.Main()
	os.Exit(m.Run())
}

func prints(t *testing.T, module []byte, want string) {
	t.Parallel()
	guesttest.Each(t, func(t *testing.T, target guesttest.Target) {
		out := target.Run(t, module, host.Config{})
		out.MustBeClean(t)
		if out.Stdout != want+"\n" {
			t.Errorf("printed %q, want the line %q", out.Stdout, want)
		}
	})
}

func TestVectorAdd(t *testing.T) {
	prints(t, guesttest.Go(t, "guests/examples/vectoradd"), "added 16384 pairs: the last sum is 12287.5")
}

func TestLinkedList(t *testing.T) {
	prints(t, guesttest.Go(t, "guests/examples/linkedlist"), "walked 100 nodes: the last holds 5050")
}

func TestEventGraph(t *testing.T) {
	prints(t, guesttest.Go(t, "guests/examples/eventgraph"), "the graph ran: the last product is 9418761")
}

func TestReduce(t *testing.T) {
	prints(t, guesttest.C(t, "guests/examples/reduce/main.c"), "the numbers up to 4096 sum to 8390656")
}

func TestAllocator(t *testing.T) {
	prints(t, guesttest.C(t, "guests/examples/allocator/main.cpp"), "the squares up to 1000 sum to 333833500")
}
