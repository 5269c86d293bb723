package mirror

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Numbers and layouts from linux/userfaultfd.h, which x/sys does not carry.
const (
	uffdAPI          = 0xAA
	uffdUserModeOnly = 1

	featureMissingShmem = 1 << 5
	featureMinorShmem   = 1 << 10
	featureProtectShmem = 1 << 12

	ioctlRegister     = 0xC020AA00
	ioctlUnregister   = 0x8010AA01
	ioctlWake         = 0x8010AA02
	ioctlWriteProtect = 0xC018AA06
	ioctlContinue     = 0xC020AA07
	ioctlAPI          = 0xC018AA3F

	registerMissing = 1 << 0
	registerProtect = 1 << 1
	registerMinor   = 1 << 2

	protectDontWake  = 1 << 1
	continueDontWake = 1 << 0
	continueProtect  = 1 << 1

	eventPageFault = 0x12
	faultWrite     = 1 << 0
	faultProtected = 1 << 1
)

// faultMessage is struct uffd_msg.
type faultMessage struct {
	event          uint8
	_              [7]byte
	flags, address uint64
	_              uint64
}

// rangeRequest has the layout of every request on a range; some use only its start.
type rangeRequest struct {
	address, size, mode uint64
	result              int64
}

// userfault is a userfaultfd. Its addresses are the runner's, whoever holds it.
type userfault uintptr

// openUserfault asks only for faults in user mode, which needs no privilege.
func openUserfault() (*os.File, error) {
	fd, _, errno := unix.Syscall(unix.SYS_USERFAULTFD, unix.O_CLOEXEC|uffdUserModeOnly, 0, 0)
	if errno != 0 {
		return nil, os.NewSyscallError("userfaultfd", errno)
	}
	file := os.NewFile(fd, "userfaultfd")
	handshake := struct{ api, features, ioctls uint64 }{
		api:      uffdAPI,
		features: featureMissingShmem | featureMinorShmem | featureProtectShmem,
	}
	if err := userfault(fd).ioctl("UFFDIO_API", ioctlAPI, unsafe.Pointer(&handshake)); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func (u userfault) ioctl(name string, request uintptr, argument unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(u), request, uintptr(argument)); errno != 0 {
		return os.NewSyscallError(name, errno)
	}
	return nil
}

// register traps every kind of fault: leaving one out lets stale pages in silently.
func (u userfault) register(address, size uint64) error {
	request := rangeRequest{address: address, size: size, mode: registerMissing | registerMinor | registerProtect}
	return u.ioctl("UFFDIO_REGISTER", ioctlRegister, unsafe.Pointer(&request))
}

func (u userfault) unregister(address, size uint64) error {
	return u.ioctl("UFFDIO_UNREGISTER", ioctlUnregister, unsafe.Pointer(&rangeRequest{address: address, size: size}))
}

func (u userfault) wake(address, size uint64) error {
	return u.ioctl("UFFDIO_WAKE", ioctlWake, unsafe.Pointer(&rangeRequest{address: address, size: size}))
}

// unprotect makes mapped pages writable, and wakes nobody.
func (u userfault) unprotect(address, size uint64) error {
	request := rangeRequest{address: address, size: size, mode: protectDontWake}
	return u.ioctl("UFFDIO_WRITEPROTECT", ioctlWriteProtect, unsafe.Pointer(&request))
}

// install maps pages that the file already holds, and wakes nobody. It returns
// how many bytes it mapped, which is at least one page unless it fails.
func (u userfault) install(address, size uint64, writable bool) (uint64, error) {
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

// protectsOnInstall reports whether install can map pages write-protected,
// which came with Linux 6.4. The kernel checks the mode before it looks for
// the range, so one that is not registered shows it and changes nothing.
func (u userfault) protectsOnInstall(unregistered uint64) bool {
	_, err := u.install(unregistered, chunkSize, false)
	return !errors.Is(err, unix.EINVAL)
}

// next returns a fault that is waiting, if any is. The descriptor must not block.
func (u userfault) next() (message faultMessage, ok bool, err error) {
	_, err = unix.Read(int(u), unsafe.Slice((*byte)(unsafe.Pointer(&message)), unsafe.Sizeof(message)))
	if errors.Is(err, unix.EAGAIN) {
		return message, false, nil
	}
	return message, err == nil, os.NewSyscallError("reading a page fault", err)
}

// waiting reports whether next may have a fault to return.
func (u userfault) waiting() bool {
	n, err := unix.Poll([]unix.PollFd{{Fd: int32(u), Events: unix.POLLIN}}, 0)
	return n > 0 || err != nil
}
