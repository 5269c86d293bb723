package examples_test

import (
	"os"
	"path"
	"strings"
	"testing"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/guesttest"
)

func TestMain(m *testing.M) {
	host.Main()
	os.Exit(m.Run())
}

func TestExamples(t *testing.T) {
	for source, want := range map[string]string{
		"vectoradd":          "added 16384 pairs: the last sum is 12287.5\n",
		"linkedlist":         "walked 100 nodes: the last holds 5050\n",
		"eventgraph":         "the graph ran: the last product is 9418761\n",
		"reduce/main.c":      "the numbers up to 4096 sum to 8390656\n",
		"allocator/main.cpp": "the squares up to 1000 sum to 333833500\n",
	} {
		name, _, _ := strings.Cut(source, "/")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var module []byte
			if path.Ext(source) == "" {
				module = guesttest.Go(t, "guests/examples/"+source)
			} else {
				module = guesttest.C(t, "guests/examples/"+source)
			}
			guesttest.Each(t, func(t *testing.T, target guesttest.Target) {
				out := target.Run(t, module, host.Config{})
				out.MustBeClean(t)
				if out.Stdout != want {
					t.Errorf("printed %q, want %q", out.Stdout, want)
				}
			})
		})
	}
}
