package host

import (
	"context"
	"fmt"
	"os"

	"github.com/pihost/pihost/internal/shm"
	"github.com/pihost/pihost/internal/wire"
	"github.com/pihost/pihost/plugins"
)

// Describe starts the backends of a configuration, and returns what each says of itself.
func Describe(ctx context.Context, config Config) ([]plugins.Description, error) {
	if err := config.settle(); err != nil {
		return nil, err
	}
	var r resources
	defer r.close()
	links, memory, stdout := r.links(len(config.Backends)), r.own(shm.Create("memory", shm.GuestFileSize)), r.output(nil)
	if r.err != nil {
		return nil, r.err
	}
	backends, err := startBackends(ctx, &config, links, memory, stdout)
	if err != nil {
		return nil, err
	}
	defer stopBackends(backends, true)
	descriptions := make([]plugins.Description, len(backends))
	for i, b := range backends {
		descriptions[i] = b.Description
		config.reportFallback(b)
	}
	return descriptions, nil
}

func (r *resources) links(count int) []*os.File {
	links := make([]*os.File, count)
	for i := range links {
		links[i] = r.own(shm.Create("link", int64(wire.Size)))
	}
	return links
}

// reportFallback says so if b is not the backend that was asked for. That is no
// finding about the guest, so it stays out of the result.
func (c *Config) reportFallback(b *backend) {
	if b.standsInFor != nil && c.Report != nil {
		c.Report(plugins.Finding{Kind: FallbackNotice, Warning: true, Message: fmt.Sprintf("using the %s backend (%v)", b.name, b.standsInFor)})
	}
}

// FallbackNotice is the kind of the warning with which [Config.Report] hears that [Config.Fallback] is in use.
const FallbackNotice = "fallback"
