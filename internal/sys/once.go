package sys

import "sync"

// OncePerKey computes the value of each key once, however many goroutines ask.
// The zero value is ready to use.
type OncePerKey[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]func() (V, error)
}

// Get returns what the first compute for this key returned.
func (o *OncePerKey[K, V]) Get(key K, compute func() (V, error)) (V, error) {
	o.mu.Lock()
	value, ok := o.values[key]
	if !ok {
		if o.values == nil {
			o.values = map[K]func() (V, error){}
		}
		value = sync.OnceValues(compute)
		o.values[key] = value
	}
	o.mu.Unlock()
	return value()
}
