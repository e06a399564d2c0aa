// Package exit turns errors into exit codes.
package exit

import (
	"errors"
	"fmt"
	"io"
)

// The exit codes.
const (
	Failed      = 1 // a check failed, or a gate refused
	Fault       = 2 // bad usage, bad configuration or a broken tool
	Interrupted = 130
)

// A Refusal is a gate saying no, as opposed to a fault. Its text ends with the
// command that resolves it.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// A Code is an error that has been reported already, and only sets the exit code.
type Code int

func (c Code) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// With turns an exit code into a command's result.
func With(code int) error {
	if code == 0 {
		return nil
	}
	return Code(code)
}

// Explain prints each of the errors in err, and returns the gravest exit code.
func Explain(err error, stderr io.Writer) (code int) {
	if err == nil {
		return 0
	}
	// A push joins the errors of its refs.
	if many, ok := err.(interface{ Unwrap() []error }); ok && errors.Join(many.Unwrap()...).Error() == err.Error() {
		for _, one := range many.Unwrap() {
			code = max(code, Explain(one, stderr))
		}
		return code
	}
	if code, ok := errors.AsType[Code](err); ok {
		return int(code)
	}
	fmt.Fprintln(stderr, "treemark:", err)
	if _, refused := errors.AsType[Refusal](err); refused {
		return Failed
	}
	return Fault
}
