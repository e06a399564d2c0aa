// Package release builds the archives that Treemark is shipped in.
package release

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/treemark/treemark/internal/sys"
)

// Platforms lists what a release is built for, as GOOS/GOARCH.
func Platforms() []string {
	return []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}
}

// Build writes an archive for each platform into dist, from the checkout at
// root, and a checksums.txt for them. It prints each archive's path to progress.
func Build(ctx context.Context, root, dist string, platforms []string, progress io.Writer) error {
	if err := os.MkdirAll(dist, 0o777); err != nil {
		return err
	}
	var checksums []byte
	for _, platform := range platforms {
		name, archive, err := build(ctx, root, platform)
		if err == nil {
			err = os.WriteFile(filepath.Join(dist, name), archive, 0o666)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Fprintln(progress, filepath.Join(dist, name))
	}
	return os.WriteFile(filepath.Join(dist, "checksums.txt"), checksums, 0o666)
}

func build(ctx context.Context, root, platform string) (name string, archive []byte, err error) {
	stage, err := sys.TempDir()
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(stage)
	goos, goarch, _ := strings.Cut(platform, "/")
	binary, extension, pack := "treemark", ".tar.gz", packTar
	if goos == "windows" {
		binary, extension, pack = "treemark.exe", ".zip", packZip
	}
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=auto", "-ldflags=-s -w",
		"-o", filepath.Join(stage, binary), "./cmd/treemark")
	cmd.Dir = root
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", nil, fmt.Errorf("%w\n%s", err, output)
	}
	// Go takes the version from the checkout's tag, as `go install` would.
	info, err := buildinfo.ReadFile(filepath.Join(stage, binary))
	if err != nil {
		return "", nil, err
	}
	for _, file := range []string{"LICENSE", "README.md", "treemark.schema.json"} {
		if err := sys.CopyContent(filepath.Join(root, file), filepath.Join(stage, file)); err != nil {
			return "", nil, err
		}
	}
	var packed bytes.Buffer
	err = pack(&packed, os.DirFS(stage))
	name = fmt.Sprintf("treemark_%s_%s_%s%s", strings.Trim(info.Main.Version, "()"), goos, goarch, extension)
	return name, packed.Bytes(), err
}

func packZip(w io.Writer, files fs.FS) error {
	archive := zip.NewWriter(w)
	return errors.Join(archive.AddFS(files), archive.Close())
}

// packTar leaves out the builder's name and clock, so that two builds of one commit are equal.
func packTar(w io.Writer, files fs.FS) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	entries, err := fs.ReadDir(files, ".")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		content, err := fs.ReadFile(files, entry.Name())
		if err != nil {
			return err
		}
		header := &tar.Header{Name: entry.Name(), Size: int64(len(content)), Mode: 0o644}
		header.ModTime = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
		if entry.Name() == "treemark" {
			header.Mode = 0o755
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(content); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}
