package mirror

import "github.com/pihost/pihost/internal/uffd"

const (
	ChunkSize = chunkSize
	GuestSize = guestSize
)

// ImitateOldKernel makes Serve act as it does before Linux 6.4.
func ImitateOldKernel() { protectsOnInstall = func(uffd.FD, uint64) bool { return false } }

// HoldLock takes the lock and keeps it, as a runner that dies may.
func (v *Views) HoldLock() { v.lock() }

// Forge overwrites what the table says of the allocation that owns a chunk.
func (v *Views) Forge(chunk uint64, owner uint32, size uint64) {
	v.table.owner[chunk].Store(owner)
	v.table.records[owner%chunkCount].size.Store(size)
}

// TracksWrites reports whether this kernel lets Serve tell reads from writes.
func (v *Views) TracksWrites() bool { return v.pager.fd.ProtectsOnInstall(v.base() + guestSize) }

// Leased counts the chunks that have stayed mapped since the last completion, and those of them that are open.
func (v *Views) Leased() (mapped, open int) {
	for run := range v.table.resident.runs(allChunks, true) {
		mapped += int(run.end - run.first)
	}
	for run := range v.leases.open.runs(allChunks, true) {
		open += int(run.end - run.first)
	}
	return mapped, open
}
