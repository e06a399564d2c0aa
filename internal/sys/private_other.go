//go:build !unix

package sys

import "os"

// RequirePrivate only requires that dir exists. Windows keeps a user's profile private.
func RequirePrivate(dir string) error {
	_, err := os.Lstat(dir)
	return err
}
