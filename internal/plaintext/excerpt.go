package plaintext

import (
	"bytes"
	"fmt"
)

// excerptEnd is how much of each end of a program's output is kept.
const excerptEnd = 64 << 10

// An Excerpt is a writer that keeps the start and the end of what it is given.
// The first error and the final summary are there, whatever lies between.
type Excerpt struct {
	head, tail []byte
	total      int64
}

func (e *Excerpt) Write(data []byte) (int, error) {
	size := len(data)
	e.total += int64(size)
	room := min(excerptEnd-len(e.head), size)
	e.head, data = append(e.head, data[:room]...), data[room:]
	if len(e.tail)+len(data) > 4*excerptEnd {
		e.tail = append(e.tail[:0], e.tail[max(0, len(e.tail)-excerptEnd):]...)
	}
	e.tail = append(e.tail, data...)
	return size, nil
}

// Add writes text.
func (e *Excerpt) Add(text string) { _, _ = e.Write([]byte(text)) }

// String returns the text, with a line that says how much was left out.
func (e *Excerpt) String() string {
	if e.total <= 2*excerptEnd {
		return string(e.head) + string(e.tail)
	}
	head, tail := e.head, e.tail[len(e.tail)-excerptEnd:]
	if i := bytes.LastIndexByte(head, '\n'); i >= 0 {
		head = head[:i]
	}
	if i := bytes.IndexByte(tail[:len(tail)-1], '\n'); i >= 0 {
		tail = tail[i+1:]
	}
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", head, e.total-int64(len(head)+len(tail)), tail)
}
