package runner

import (
	"context"
	"io"
	"os"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// appendOnly hides a regular file from wazero, which would let the guest truncate the log that it is redirected to.
func appendOnly(stream *os.File) io.Writer {
	if info, err := stream.Stat(); err == nil && !info.Mode().IsRegular() {
		return stream
	}
	return struct{ io.Writer }{stream}
}

// keepStreamsBlocking takes NONBLOCK out of a request for a standard stream, as
// every Go guest makes. The flag would outlast the run on the user's terminal or
// pipe, and wazero then spins on a full pipe and does not die of a closed one.
func keepStreamsBlocking(function api.FunctionDefinition) experimental.FunctionListener {
	if function.Name() != "fd_fdstat_set_flags" {
		return nil
	}
	return experimental.FunctionListenerFunc(func(_ context.Context, _ api.Module, _ api.FunctionDefinition, params []uint64, _ experimental.StackIterator) {
		const stderr, nonblock = 2, 4
		if uint32(params[0]) <= stderr {
			params[1] &^= nonblock
		}
	})
}
