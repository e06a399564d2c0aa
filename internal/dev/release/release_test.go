package release

import (
	"archive/zip"
	"bytes"
	"io"
	"io/fs"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/treemark/treemark/internal/dev/gittest"
)

func TestAnArchiveUnpacksAndRuns(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs tar and sha256sum")
	}
	scratch := gittest.Enter(t)
	scratch.Write("go.mod", "module example.com/m\n")
	scratch.Write("cmd/treemark/main.go", "package main\n\nfunc main() { println(`it runs`) }\n")
	for _, name := range []string{"LICENSE", "README.md", "treemark.schema.json"} {
		scratch.Write(name, name)
	}
	scratch.Commit("Start")
	scratch.Git("tag", "v1.2.3")
	dist := filepath.Join(t.TempDir(), "dist")
	if err := Build(t.Context(), scratch.Dir, dist, []string{"linux/" + runtime.GOARCH}, io.Discard); err != nil {
		t.Fatal(err)
	}
	const script = "sha256sum -c checksums.txt && tar xzf treemark_v1.2.3_linux_*.tar.gz && ./treemark && cat LICENSE"
	if out, err := scratch.In(dist).Command("sh", "-c", script).CombinedOutput(); err != nil || !strings.HasSuffix(string(out), "it runs\nLICENSE") {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestPackZip(t *testing.T) {
	var packed bytes.Buffer
	if err := packZip(&packed, fstest.MapFS{"treemark.exe": {Data: []byte("program")}}); err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
	if err != nil {
		t.Fatal(err)
	}
	if content, err := fs.ReadFile(archive, "treemark.exe"); string(content) != "program" {
		t.Errorf("got %q, %v", content, err)
	}
}
