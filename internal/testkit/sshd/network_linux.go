package sshd

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/usher-fleet/usher/internal/testkit/sandbox"
)

// These are set aside for documentation, and exist only in the two namespaces.
const nearAddress, farAddress = "192.0.2.1", "192.0.2.2"

// StartApart is Start with ssh and sshd's port in two network namespaces of their own, between which
// packets are delayed and lost. Usher and its agents stay outside them, where the scripted model is.
//
// The packets pass through this process, by a TUN device in each, since many kernels lack netem.
func StartApart(name string, near, far *sandbox.Sandbox, n Network) (*Server, error) {
	nsenter, err := exec.LookPath("nsenter")
	here, nearErr := newNamespace(nearAddress, farAddress)
	there, farErr := newNamespace(farAddress, nearAddress)
	held := []*os.File{here.handle, here.device, there.handle, there.device}
	if here.listener != nil {
		_ = here.listener.Close()
	}
	var s *Server
	if err = cmp.Or(err, nearErr, farErr); err != nil {
		err = fmt.Errorf("%w: %w", ErrNoNamespaces, err)
	} else {
		enter := fmt.Sprintf("--net=/proc/%d/fd/%d", os.Getpid(), here.handle.Fd())
		s, err = start(name, near, far, there.listener, []string{nsenter, enter})
	}
	if err != nil {
		for _, f := range held {
			_ = f.Close()
		}
		return nil, err
	}
	s.network = held
	s.carry(here.device, there.device, n)
	s.carry(there.device, here.device, n)
	return s, nil
}

// namespace has no name, and goes once nothing holds it.
type namespace struct {
	handle, device *os.File
	listener       net.Listener
}

func newNamespace(address, peer string) (ns namespace, err error) {
	made := make(chan error)
	go func() {
		runtime.LockOSThread() // It is never unlocked, so the thread ends with this goroutine.
		made <- ns.enter(address, peer)
	}()
	err = <-made
	return ns, err
}

// enter moves the calling thread into a new namespace, and sets that up.
func (ns *namespace) enter(address, peer string) (err error) {
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		return fmt.Errorf("unshare: %w", err)
	}
	if ns.handle, err = os.Open("/proc/thread-self/ns/net"); err != nil {
		return err
	}
	const deviceName = "link0"
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return fmt.Errorf("open /dev/net/tun: %w", err)
	}
	request, _ := unix.NewIfreq(deviceName) // It fails only for a long name.
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	err = unix.IoctlIfreq(fd, unix.TUNSETIFF, request)
	if ns.device = os.NewFile(uintptr(fd), deviceName); err != nil {
		return fmt.Errorf("make a TUN device: %w", err)
	}
	for _, args := range [][]string{
		{"address", "add", address, "peer", peer, "dev", deviceName}, {"link", "set", deviceName, "up"},
	} {
		if out, err := exec.Command("ip", args...).CombinedOutput(); err != nil {
			return errors.Join(err, errors.New(string(out)))
		}
	}
	ns.listener, err = net.Listen("tcp", address+":0")
	return err
}

// carry takes packets one way, in order, until a device is closed.
func (s *Server) carry(from, to *os.File, n Network) {
	type packet struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan packet, 1<<14)
	go func() {
		defer close(inFlight)
		for {
			data := make([]byte, 2048)
			size, err := from.Read(data)
			if err != nil {
				return
			}
			if rand.Float64() < n.Loss {
				s.Lost.Add(1)
				continue
			}
			inFlight <- packet{data[:size], time.Now().Add(n.RoundTrip / 2)}
		}
	}()
	go func() {
		for p := range inFlight {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data) // A packet may be lost.
		}
	}()
}
