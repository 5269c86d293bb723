package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/toolchain"
)

// loadGuest reads a module or a .pi file, or builds a source.
func loadGuest(ctx context.Context, path string, limit host.Bytes) ([]byte, error) {
	switch {
	case toolchain.IsSource(path):
		return newBuilder().Guest(ctx, path)
	case filepath.Ext(path) == toolchain.KernelSuffix:
		return nil, fmt.Errorf("%s is a kernel, which needs a guest to launch it: pihost new writes one", path)
	}
	return readModule(path, limit)
}

func readModule(path string, limit host.Bytes) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// One byte over the limit is enough for Run to refuse it.
	most := int64(min(limit, math.MaxInt64-1)) + 1
	var module bytes.Buffer
	if info, err := file.Stat(); err == nil {
		module = *bytes.NewBuffer(make([]byte, 0, min(info.Size(), most)+bytes.MinRead)) // growing costs milliseconds
	}
	_, err = module.ReadFrom(io.LimitReader(file, most))
	return module.Bytes(), err
}
