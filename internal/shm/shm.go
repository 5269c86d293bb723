// Package shm makes and maps the memory files that pihost's processes share.
package shm

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The guest's memory file holds its linear memory and then, at the same
// offsets, the twins of mirrored views.
const (
	GuestSize     = 1 << 32
	GuestFileSize = 2 * GuestSize
)

// Create makes a file whose size is sealed, so that no process can make another's mapping fault.
func Create(name string, size int64) (*os.File, error) {
	fd, err := unix.MemfdCreate("pihost-"+name, unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, fmt.Errorf("creating the %s file: %w", name, err)
	}
	file := os.NewFile(uintptr(fd), name)
	if err = file.Truncate(size); err == nil {
		_, err = unix.FcntlInt(file.Fd(), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK|unix.F_SEAL_GROW|unix.F_SEAL_SEAL)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("sizing the %s file: %w", name, err), file.Close())
	}
	return file, nil
}

// Map maps the start of a file for reading and writing. [unix.Munmap] undoes it.
func Map(file *os.File, size int) ([]byte, error) {
	memory, err := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_NORESERVE)
	if err != nil {
		return nil, fmt.Errorf("mapping %d bytes of shared memory: %w", size, err)
	}
	return memory, nil
}

// MapGuest maps the guest's memory file for good, at a multiple of GuestSize.
// The address is the same in every run that can have it, because it becomes
// part of the guest's host pointers.
func MapGuest(file *os.File) ([]byte, error) {
	const preferred = 0x2000_0000_0000
	area, _, errno := unix.Syscall6(unix.SYS_MMAP, preferred, GuestFileSize+GuestSize, unix.PROT_NONE,
		unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE, ^uintptr(0), 0)
	if errno != 0 {
		return nil, fmt.Errorf("reserving addresses for guest memory: %w", errno)
	}
	aligned := unsafe.Add(nil, (area+GuestSize-1)&^(GuestSize-1))
	base, err := unix.MmapPtr(int(file.Fd()), 0, aligned, GuestFileSize, unix.PROT_READ|unix.PROT_WRITE,
		unix.MAP_SHARED|unix.MAP_NORESERVE|unix.MAP_FIXED)
	if err != nil {
		return nil, fmt.Errorf("mapping guest memory: %w", err)
	}
	return unsafe.Slice((*byte)(base), GuestFileSize), nil
}
