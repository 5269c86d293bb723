package control

import (
	"context"
	"errors"
	"net"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/test/bufconn"
)

// A backend that knew the deadline could fail the call first, and a time limit would look like its fault.
func TestOnlyTheCallerEndsACall(t *testing.T) {
	ctx, expire := context.WithTimeout(t.Context(), time.Hour)
	defer expire()
	ctx, cancel := context.WithCancelCause(ctx)
	stopped, sawDeadline := errors.New("stopped"), make(chan bool, 1)
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		_, dated := stream.Context().Deadline()
		sawDeadline <- dated
		cancel(stopped)
		<-stream.Context().Done()
		return nil
	}))
	listener := bufconn.Listen(1 << 16)
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	conn, err := grpc.NewClient("passthrough:backend", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if err := (&Client{conn}).Finish(ctx); !errors.Is(err, stopped) {
		t.Fatalf("the call ended with %v", err)
	}
	if <-sawDeadline {
		t.Error("the backend was given the deadline")
	}
}
