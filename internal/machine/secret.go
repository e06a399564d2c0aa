package machine

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"os"
	"strings"

	"github.com/treemark/treemark/internal/cache"
)

// secretVariable gives CI runs a secret in common, since each is a new clone.
const secretVariable = "TREEMARK_KEY"

func findSecret(c *cache.Cache) string {
	if secret := os.Getenv(secretVariable); secret != "" {
		return secret
	}
	return c.Secret()
}

// conceal is a digest for what may hold a password. Results can be read by
// others, as in a CI cache, and without the secret they cannot test a guess.
func (m *Machine) conceal(value string) string {
	digest := hmac.New(sha256.New, []byte(m.secret()))
	digest.Write([]byte(value))
	return hex.EncodeToString(digest.Sum(nil)[:16])
}

// isPublic reports whether a variable is known to hold no secret. Nearly every
// test reads one of these, and its pass should outlast the clone that earned it.
func isPublic(variable string) bool {
	switch variable {
	case "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TEMP", "TMP", "LANG", "LANGUAGE", "TZ", "TERM", "NO_COLOR",
		"CI", "GITHUB_ACTIONS", "GOWORK", "GOPATH", "GOCACHE", "GOMODCACHE", "GOTOOLCHAIN", "GODEBUG", "GOGC",
		"GOMAXPROCS", "GOMEMLIMIT", "GORACE", "CGO_ENABLED":
		return true
	}
	return strings.HasPrefix(variable, "LC_") || strings.HasPrefix(variable, "XDG_")
}

// isPublicFile reports whether a file is known to hold no secret: one that the
// system's packages installed for everyone to read.
func isPublicFile(path string, info fs.FileInfo) bool {
	const readableByAll = 0o004
	isInstalled := path == "/etc/ld.so.cache"
	systemDirs := []string{"/usr/bin/", "/usr/lib/", "/usr/lib64/", "/usr/share/", "/usr/include/", "/usr/local/go/"}
	for _, dir := range systemDirs {
		isInstalled = isInstalled || strings.HasPrefix(path, dir)
	}
	return isInstalled && info.Mode()&readableByAll != 0
}
