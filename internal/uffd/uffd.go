// Package uffd is the part of Linux's userfaultfd that pihost uses. Its numbers
// and layouts are those of linux/userfaultfd.h, which x/sys does not carry.
package uffd

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Features are asked for when a descriptor is opened.
type Features uint64

// The features that pihost uses.
const (
	MissingShmem       Features = 1 << 5
	MinorShmem         Features = 1 << 10
	ProtectShmem       Features = 1 << 12
	ProtectUnpopulated Features = 1 << 13
	// ProtectAsync has the kernel itself lift a page's protection at the first write.
	ProtectAsync Features = 1 << 15
)

// Traps are the kinds of fault for which a range is registered.
type Traps uint64

// The kinds of fault.
const (
	TrapMissing Traps = 1 << iota
	TrapProtected
	TrapMinor
)

const (
	api          = 0xAA
	userModeOnly = 1

	ioctlRegister     = 0xC020AA00
	ioctlUnregister   = 0x8010AA01
	ioctlWake         = 0x8010AA02
	ioctlWriteProtect = 0xC018AA06
	ioctlContinue     = 0xC020AA07
	ioctlAPI          = 0xC018AA3F

	protectOn        = 1 << 0
	protectDontWake  = 1 << 1
	continueDontWake = 1 << 0
	continueProtect  = 1 << 1

	eventPageFault = 0x12
	faultWrite     = 1 << 0
	faultProtected = 1 << 1
)

// Message is struct uffd_msg.
type Message struct {
	event   uint8
	_       [7]byte
	flags   uint64
	Address uint64
	_       uint64
}

// IsFault reports whether the message is of a page fault.
func (m Message) IsFault() bool { return m.event == eventPageFault }

// IsWrite reports whether the access was a store.
func (m Message) IsWrite() bool { return m.flags&faultWrite != 0 }

// IsProtected reports whether the page was mapped, but write-protected.
func (m Message) IsProtected() bool { return m.flags&faultProtected != 0 }

// rangeRequest has the layout of every request on a range; some use only its start.
type rangeRequest struct {
	address, size, mode uint64
	result              int64
}

// FD is a userfaultfd. Its addresses are those of the process that opened it, whoever holds it.
type FD uintptr

// Open asks only for faults in user mode, which needs no privilege.
func Open(features Features) (*os.File, error) {
	fd, _, errno := unix.Syscall(unix.SYS_USERFAULTFD, unix.O_CLOEXEC|userModeOnly, 0, 0)
	if errno != 0 {
		return nil, os.NewSyscallError("userfaultfd", errno)
	}
	file := os.NewFile(fd, "userfaultfd")
	handshake := struct{ api, features, ioctls uint64 }{api: api, features: uint64(features)}
	if err := FD(fd).ioctl("UFFDIO_API", ioctlAPI, unsafe.Pointer(&handshake)); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func (u FD) ioctl(name string, request uintptr, argument unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(u), request, uintptr(argument)); errno != 0 {
		return os.NewSyscallError(name, errno)
	}
	return nil
}

func (u FD) onRange(name string, request uintptr, address, size, mode uint64) error {
	return u.ioctl(name, request, unsafe.Pointer(&rangeRequest{address: address, size: size, mode: mode}))
}

// Register starts to trap faults in a range.
func (u FD) Register(address, size uint64, traps Traps) error {
	return u.onRange("UFFDIO_REGISTER", ioctlRegister, address, size, uint64(traps))
}

// Unregister makes a range ordinary memory again.
func (u FD) Unregister(address, size uint64) error {
	return u.onRange("UFFDIO_UNREGISTER", ioctlUnregister, address, size, 0)
}

// Wake lets the threads that faulted in a range try again.
func (u FD) Wake(address, size uint64) error {
	return u.onRange("UFFDIO_WAKE", ioctlWake, address, size, 0)
}

// Protect makes the next write to each page fault.
func (u FD) Protect(address, size uint64) error {
	return u.onRange("UFFDIO_WRITEPROTECT", ioctlWriteProtect, address, size, protectOn)
}

// Unprotect makes mapped pages writable, and wakes nobody.
func (u FD) Unprotect(address, size uint64) error {
	return u.onRange("UFFDIO_WRITEPROTECT", ioctlWriteProtect, address, size, protectDontWake)
}

// Install maps pages that the file already holds, and wakes nobody. It returns
// how many bytes it mapped, which is at least one page unless it fails.
func (u FD) Install(address, size uint64, writable bool) (uint64, error) {
	request := rangeRequest{address: address, size: size, mode: continueDontWake}
	if !writable {
		request.mode |= continueProtect
	}
	err := u.ioctl("UFFDIO_CONTINUE", ioctlContinue, unsafe.Pointer(&request))
	if request.result > 0 {
		return uint64(request.result), nil
	}
	return 0, err
}

// ProtectsOnInstall reports whether Install can map pages write-protected,
// which came with Linux 6.4. The kernel checks the mode before it looks for
// the range, so a page that is not registered shows it and changes nothing.
func (u FD) ProtectsOnInstall(unregistered uint64) bool {
	_, err := u.Install(unregistered, uint64(os.Getpagesize()), false)
	return !errors.Is(err, unix.EINVAL)
}

// Next returns a message that is waiting, if any is. The descriptor must not block.
func (u FD) Next() (message Message, ok bool, err error) {
	_, err = unix.Read(int(u), unsafe.Slice((*byte)(unsafe.Pointer(&message)), unsafe.Sizeof(message)))
	if errors.Is(err, unix.EAGAIN) {
		return message, false, nil
	}
	return message, err == nil, os.NewSyscallError("reading a page fault", err)
}

// Waiting reports whether Next may have a message to return.
func (u FD) Waiting() bool {
	n, err := unix.Poll([]unix.PollFd{{Fd: int32(u), Events: unix.POLLIN}}, 0)
	return n > 0 || err != nil
}
