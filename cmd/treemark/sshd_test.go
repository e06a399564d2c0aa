package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/treemark/treemark/internal/dev/gittest"
)

const sshdProgram = "/usr/sbin/sshd"

// sshd starts a real server on a free loopback port, and puts on PATH an ssh
// that knows it as "far". Sessions there get the home $WORK/far, and the PATH
// that is in the file $WORK/far/path.
func sshd(ts *testscript.TestScript, _ []string) {
	work := ts.Getenv("WORK")
	dir, home := filepath.Join(work, "ssh"), filepath.Join(work, "far")
	ts.Check(os.MkdirAll(dir, 0o700))
	for _, key := range []string{"host", "user"} {
		ts.Check(ts.Exec("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(dir, key)))
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	address := listener.Addr().String()
	_, port, _ := strings.Cut(address, ":")
	ts.Check(listener.Close())
	env, err := gittest.Env(home)
	ts.Check(err)
	client, err := exec.LookPath("ssh")
	ts.Check(err)
	for name, text := range map[string]string{
		"sshd_config": fmt.Sprintf("ListenAddress %s\nHostKey %s/host\nAuthorizedKeysFile %[2]s/user.pub\nForceCommand %[2]s/session\n"+
			"PidFile none\nStrictModes no\nUsePAM no\nPasswordAuthentication no\n", address, dir),
		"ssh_config": fmt.Sprintf("Host far\nHostName 127.0.0.1\nPort %s\nIdentityFile %s/user\nIdentitiesOnly yes\nBatchMode yes\n"+
			"UserKnownHostsFile %[2]s/known\nStrictHostKeyChecking accept-new\nLogLevel error\n", port, dir),
		"session": fmt.Sprintf("#!/bin/sh\nprintf 'Welcome, from a login script'\nexec env -i %s WORK=%s LOG=%s PATH=\"$(cat %s/path)\" sh -c \"$SSH_ORIGINAL_COMMAND\"\n",
			strings.Join(env, " "), work, ts.Getenv("LOG"), home),
		"ssh":         fmt.Sprintf("#!/bin/sh\necho $$ >%s/client.pid\nexec %s -F %[1]s/ssh_config \"$@\"\n", dir, client),
		"../far/path": ts.Getenv("PATH"),
	} {
		ts.Check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700))
	}
	ts.Setenv("PATH", dir+string(os.PathListSeparator)+ts.Getenv("PATH"))
	if os.Geteuid() == 0 {
		ts.Check(os.MkdirAll("/run/sshd", 0o755)) // As root, sshd insists on it.
	}
	server := exec.Command(sshdProgram, "-D", "-f", filepath.Join(dir, "sshd_config"), "-E", filepath.Join(dir, "log"))
	ts.Check(server.Start())
	ts.Defer(func() { _, _ = server.Process.Kill(), server.Wait() })
	for start := time.Now(); time.Since(start) < 30*time.Second; time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			ts.Check(conn.Close())
			return
		}
	}
	ts.Fatalf("sshd did not start: %s", ts.ReadFile(filepath.Join(dir, "log")))
}

// condition answers [sshd]. In CI it is always true, so a missing server fails the test.
func condition(name string) (bool, error) {
	if name != "sshd" {
		return false, fmt.Errorf("unknown condition %q", name)
	}
	_, err := os.Stat(sshdProgram)
	return err == nil || os.Getenv("CI") != "" && runtime.GOOS == "linux", nil
}
