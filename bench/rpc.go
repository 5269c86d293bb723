package main

import (
	"context"
	"os"
	"os/exec"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
)

var rpcHandshake = plugin.HandshakeConfig{ProtocolVersion: 1, MagicCookieKey: "PIHOST_BENCH_PLUGIN", MagicCookieValue: "ping"}

// emptyPlugin has no service, and makes go-plugin choose gRPC.
type emptyPlugin struct{ plugin.NetRPCUnsupportedPlugin }

func (emptyPlugin) GRPCServer(*plugin.GRPCBroker, *grpc.Server) error { return nil }

func (emptyPlugin) GRPCClient(context.Context, *plugin.GRPCBroker, *grpc.ClientConn) (any, error) {
	return nil, nil
}

var rpcPlugins = plugin.PluginSet{"empty": emptyPlugin{}}

// serveIfPlugin turns this process into an empty plugin if [rpcRoundTrip] started it.
func serveIfPlugin() {
	if os.Getenv(rpcHandshake.MagicCookieKey) != "" {
		plugin.Serve(&plugin.ServeConfig{HandshakeConfig: rpcHandshake, Plugins: rpcPlugins, GRPCServer: plugin.DefaultGRPCServer})
		os.Exit(0)
	}
}

// rpcRoundTrip gives the median nanoseconds of go-plugin's lightest gRPC call to another process.
func rpcRoundTrip(ctx context.Context) (float64, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	client := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  rpcHandshake,
		Plugins:          rpcPlugins,
		Cmd:              exec.CommandContext(ctx, self),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		Logger:           hclog.NewNullLogger(),
	})
	defer client.Kill()
	connection, err := client.Client()
	if err != nil {
		return 0, err
	}
	times := make([]float64, 2000)
	for i := range times {
		began := time.Now()
		if err := connection.Ping(); err != nil {
			return 0, err
		}
		times[i] = float64(time.Since(began))
	}
	return median(times), nil
}
