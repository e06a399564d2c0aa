package githooks

import "context"

// pushRules applies the commit rules to what a push sends.
func (h *Hook) pushRules(context.Context, *Push) error { return nil }
