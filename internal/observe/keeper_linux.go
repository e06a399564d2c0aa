//go:build linux && (amd64 || arm64)

package observe

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/treemark/treemark/internal/sys"
)

// The keeper is a second copy of this program that holds every listener too.
// A filtered process whose listener is closed can open no file any more. So when
// we are done with a command, or die, the keeper answers for whatever still
// runs, such as a daemon that the command started. It ends with the last of them.

// keeperName is the keeper's os.Args[0].
const keeperName = "treemark-trace-keeper"

// This is an init function because Treemark is also a library, inside programs whose main is not ours.
func init() {
	if len(os.Args) == 1 && os.Args[0] == keeperName {
		keep(int(os.Stdin.Fd()))
		os.Exit(0)
	}
}

// keeper is this process's connection to its keeper, which is started when it is first needed.
var keeper struct {
	sync.Mutex
	socket *os.File
}

// shareWithKeeper gives the keeper a listener. The keeper answers on it until
// the first exec, and again from when handle is closed.
func shareWithKeeper(l listener) (handle *os.File, err error) {
	handle, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	err = sendToKeeper(unix.UnixRights(int(l), int(theirs.Fd())))
	_ = theirs.Close()
	if err == nil {
		_, err = handle.Read(make([]byte, 1)) // The keeper says that it is ready.
	}
	if err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	return handle, nil
}

func sendToKeeper(rights []byte) (err error) {
	keeper.Lock()
	defer keeper.Unlock()
	if keeper.socket == nil {
		keeper.socket, err = startKeeper()
		if err != nil {
			return err
		}
	}
	err = unix.Sendmsg(int(keeper.socket.Fd()), []byte{0}, rights, nil, unix.MSG_NOSIGNAL)
	if err != nil {
		_ = keeper.socket.Close()
		keeper.socket = nil // The next command gets a new one.
	}
	return err
}

func startKeeper() (*os.File, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd := &exec.Cmd{Path: "/proc/self/exe", Args: []string{keeperName}, Dir: "/", Env: []string{}, Stdin: theirs}
	sys.Detach(cmd)
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	return ours, cmd.Process.Release()
}

func socketPair() (ours, theirs *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(pair[0]), "keeper"), os.NewFile(uintptr(pair[1]), "keeper"), nil
}

// keep is the keeper's main function.
func keep(socket int) {
	var listeners sync.WaitGroup
	defer listeners.Wait()
	for {
		control := make([]byte, unix.CmsgSpace(2*4)) // two descriptors
		size, controlSize, _, _, err := unix.Recvmsg(socket, make([]byte, 1), control, 0)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || size == 0 {
			return
		}
		messages, _ := unix.ParseSocketControlMessage(control[:controlSize])
		for _, message := range messages {
			if fds, _ := unix.ParseUnixRights(&message); len(fds) == 2 {
				listeners.Go(func() { keepOne(listener(fds[0]), fds[1]) })
			}
		}
	}
}

func keepOne(l listener, handleFD int) {
	defer l.close()
	handle := os.NewFile(uintptr(handleFD), "handle")
	defer handle.Close()
	_, _ = handle.Write([]byte{0})
	l.serve(handleFD, func(call *notification) bool { return call.number != unix.SYS_EXECVE })
	_, _ = io.Copy(io.Discard, handle)
	l.serve(never, func(*notification) bool { return true })
}
