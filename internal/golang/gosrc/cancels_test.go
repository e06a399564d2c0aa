package gosrc

import "testing"

func TestCancelsIsKeptUnlessTheCancelIsPlainlyUsed(t *testing.T) {
	const made = "ctx, cancel := context.WithCancel(ctx); "
	for body, want := range map[string]bool{
		made + "defer cancel()":                                   false,
		made + "if ok { lib.Quit() }; cancel()":                   false,
		made + "go func() { return }(); t.Cleanup(cancel)":        false,
		made + "s.stop = cancel":                                  false,
		made + "return ctx, cancel":                               false,
		"s.ctx, s.cancel = context.WithCancel(ctx)":               false,
		"client.WithTimeout(1).WithDeadline(2)":                   false,
		made + "if !ok { lib.Quit(); return }; cancel()":          true,
		made + "if ok { cancel(); return }; lib.Quit()":           true,
		made + "go func(cancel func()) { cancel() }(nil)":         true,
		"switch { default: " + made + "cancel() }":                false,
		made + "cancel := other; cancel()":                        true,
		made + "s.cancel()":                                       true,
		"for { " + made + "if ok { break }; cancel() }":           true,
		"var ctx, cancel = context.WithCancel(ctx); lib.Quit()":   true,
		"ctx, cancel := other.WithTimeout(ctx, 1); lib.Quit()":    true,
		made + "defer cancel(); _, c := other.WithDeadline(a, b)": true,
	} {
		outline := ReadOutline([]byte(`package p; import ("context"; other "context"); func f() {` + body + "}"))
		if got := outline.Traits&Cancels != 0; got != want {
			t.Errorf("%s: Cancels is %t", body, got)
		}
	}
}
