package main

import (
	"context"
	"os"
	"os/exec"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
)

var rpcHandshake = plugin.HandshakeConfig{ProtocolVersion: 1, MagicCookieKey: "PIHOST_BENCH_PLUGIN", MagicCookieValue: "ping"}

// serveIfPlugin turns this process into an empty plugin if [rpcRoundTrip] started it.
func serveIfPlugin() {
	if os.Getenv(rpcHandshake.MagicCookieKey) != "" {
		plugin.Serve(&plugin.ServeConfig{HandshakeConfig: rpcHandshake, Plugins: plugin.PluginSet{}, GRPCServer: plugin.DefaultGRPCServer})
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
		Plugins:          plugin.PluginSet{},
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
