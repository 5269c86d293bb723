package host

import (
	"math"
	"os"
	"path/filepath"
	"strconv"

	"github.com/pihost/pihost/internal/cachedir"
)

// guestCache is the folder of one guest in the cache. Its runner and backends
// can each write only a folder inside it, so no guest can plant code for another.
// Nothing here may stop a run, so errors only turn the cache off.
type guestCache struct {
	dir   string
	limit int64
	// size is from before the run.
	size int64
}

func openCache(config *Config, module []byte) guestCache {
	root := cachedir.Root(config.CacheDir)
	if root == "" {
		return guestCache{}
	}
	dir := cachedir.Use(root, module)
	return guestCache{dir: dir, limit: int64(min(config.CacheLimit, math.MaxInt64)), size: cachedir.Size(dir)}
}

func (c guestCache) folder(name string) string {
	dir := filepath.Join(c.dir, name)
	if c.dir == "" || os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	return dir
}

func (c guestCache) forRunner() string { return c.folder("wasm") }

func (c guestCache) forBackend(index int) string { return c.folder("backend-" + strconv.Itoa(index)) }

// trim makes room, if this guest has grown.
func (c guestCache) trim() {
	if c.dir != "" && cachedir.Size(c.dir) != c.size {
		cachedir.Trim(filepath.Dir(c.dir), c.limit)
	}
}
