package cache

import "crypto/rand"

const secretFile = Local + "/secret"

// Secret returns a random value that is this clone's own, making it if needed.
// If it cannot be stored, each call gives another.
func (c *Cache) Secret() string {
	if secret, ok := c.Read(secretFile); ok {
		return string(secret)
	}
	secret := rand.Text()
	c.Write(secretFile, []byte(secret))
	return secret
}
