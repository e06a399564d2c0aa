package marker

// A Test is how one test of a unit ended.
type Test struct {
	// Name holds the names of the tests around it too, as in "TestParse/empty".
	Name    string     `json:"name"`
	Status  TestStatus `json:"status"`
	Seconds float64    `json:"seconds,omitempty"`
}

// A TestStatus is how a test ended.
type TestStatus string

// The statuses of a test.
const (
	TestPassed  TestStatus = "passed"
	TestFailed  TestStatus = "failed"
	TestSkipped TestStatus = "skipped"
	// TestFlaky means that it failed, and then passed when it was retried.
	TestFlaky TestStatus = "flaky"
	// TestUnfinished means that it had started when its process crashed or was stopped.
	TestUnfinished TestStatus = "unfinished"
)
