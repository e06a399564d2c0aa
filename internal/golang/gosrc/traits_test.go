package gosrc

import "testing"

func TestSeesLinesNeedsMoreThanAnEverydayName(t *testing.T) {
	for source, want := range map[string]bool{
		`type Entry struct{ Source, Stack, Caller string }`:                false,
		`func f() { print(entry.Source, parser.Stack()) }`:                 false,
		`import "runtime"; func f() { runtime.Caller(0) }`:                 true,
		`import . "runtime/debug"; var f = Stack`:                          true,
		`import "runtime"; func f() { runtime.CallersFrames(pcs).Next() }`: true,
		`import "log/slog"; var f = slog.Record.Source`:                    true,
		`func f() { print(recorder.Last().Source().Line) }`:                true,
		`import prof "runtime/pprof"; var f = prof.Lookup`:                 true,
		`func f() { options.AddSource = true }`:                            true,
	} {
		if got := ReadOutline([]byte("package p; "+source)).Traits&SeesLines != 0; got != want {
			t.Errorf("%s: SeesLines is %t", source, got)
		}
	}
}

func TestAnOutsidePackageSeesLinesUnderAnyName(t *testing.T) {
	for source, want := range map[string]bool{
		`import "runtime"; var _ = runtime.GOOS`:           false,
		`import "runtime"; var _ = runtime.CallersFrames`:  true,
		`import rt "runtime"; var _ = rt.Caller`:           true,
		`import . "runtime/debug"; var _ = Stack`:          true,
		`import prof "runtime/pprof"; var _ = prof.Lookup`: true,
	} {
		if got := seesLines("example.com/p", []byte("package p; "+source)); got != want {
			t.Errorf("%s: got %t", source, got)
		}
	}
}
