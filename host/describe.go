package host

import (
	"context"

	"github.com/pihost/pihost/plugins"
)

// Describe starts the backends of a configuration, and returns what each says of itself.
func Describe(ctx context.Context, config Config) ([]plugins.Description, error) {
	if err := config.settle(); err != nil {
		return nil, err
	}
	m, err := startMachine(config, noDir)
	if err != nil {
		return nil, err
	}
	defer m.stop()
	if err := m.await(ctx); err != nil {
		m.abandon()
		return nil, err
	}
	descriptions := make([]plugins.Description, len(m.backends))
	for i, b := range m.backends {
		descriptions[i] = b.Description
		config.reportFallback(b)
	}
	return descriptions, nil
}
