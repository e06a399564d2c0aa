package gotest

import (
	"os"
	"os/exec"
	"path"
	"runtime"
	"strings"
	"testing"
)

func FuzzLog(f *testing.F) {
	f.Add("p./a/\x00o/a/b\n\x00S/c\x00eHOME\x00x/bin/sh\x00l/bin/x\x00")
	f.Add("p./\x00orelative\x00")
	f.Add("p./\x00c\x00")
	f.Add("p./\x00o/cut")
	f.Add("p./\x00?unknown\x00")
	f.Fuzz(func(t *testing.T, text string) {
		var reads Reads
		if !reads.parseLog(strings.Split(text, "\x00")) {
			return
		}
		if text != "" && !strings.HasSuffix(text, "\x00") {
			t.Errorf("%q is cut short, and was accepted", text)
		}
		for name := range reads.Paths {
			if !path.IsAbs(name) {
				t.Errorf("%q is not absolute", name)
			}
		}
	})
}

// The observer leans on Go's internals. If they change, tests quietly depend on everything, and only this says so.
func TestObserverWorksWithThisGo(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no observer on Windows")
	}
	settings, err := exec.Command("go", "env", "GOROOT", "GOVERSION", "GOMODCACHE").Output()
	if err != nil {
		t.Skip("this needs go")
	}
	values := strings.Split(string(settings), "\n")
	toolchain := Toolchain{Root: values[0], Version: values[1], ModCache: values[2]}
	reads, err := runCanary(t.Context(), toolchain, os.Environ(), nil)
	if err != nil || !sawCanary(reads) {
		t.Errorf("the canary gave %+v, %v", reads, err)
	}
}
