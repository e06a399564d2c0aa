package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A reader follows the control flow of one line.
type reader struct {
	listener  Listener
	home      string
	functions map[string]*syntax.Stmt
	onScript  func(*syntax.File) // if set, is shown the line and each script nested in it

	inFileLoop bool // keeps nested loops from multiplying

	depth, steps, expanded int
	err                    error
}

// enter goes one level deeper, and reports whether reading may go on. Call leave either way.
func (r *reader) enter() bool {
	r.depth++
	return r.withinLimits()
}

func (r *reader) leave() { r.depth-- }

func (r *reader) withinLimits() bool {
	if r.depth > MaxDepth || r.steps > maxSteps || r.expanded > maxExpanded {
		r.err = ErrTooBig
	}
	return r.err == nil
}

func (r *reader) script(s scope, text string) outcome {
	r.expanded += len(text)
	if !r.withinLimits() {
		return always(s)
	}
	file, err := parse(text)
	if err != nil {
		r.err = err
		return always(s)
	}
	if r.onScript != nil {
		r.onScript(file)
	}
	return r.list(s, file.Stmts)
}

func (r *reader) list(s scope, statements []*syntax.Stmt) outcome {
	defer r.leave()
	result := always(s)
	if r.enter() {
		for _, statement := range statements {
			result = r.statement(result.any(), statement)
		}
	}
	return result
}

func (r *reader) statement(s scope, statement *syntax.Stmt) outcome {
	r.steps++
	if statement == nil || !r.withinLimits() {
		return always(s)
	}
	inner, writes := r.redirect(s, statement.Redirs)
	var result outcome
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok {
		result = r.call(inner, call, writes)
	} else {
		r.onlyWrites(s, writes)
		result = r.compound(inner, statement.Cmd)
	}
	result.ok.stdin, result.failed.stdin = s.stdin, s.stdin
	switch {
	case statement.Background, statement.Coprocess:
		return always(s)
	case statement.Negated:
		return outcome{result.failed, result.ok}
	}
	return result
}

func (r *reader) onlyWrites(s scope, writes []string) {
	if len(writes) > 0 {
		r.listener.Command(r.command(s, nil, writes))
	}
}

// redirect returns the scope with its new standard input, and the files written to.
func (r *reader) redirect(s scope, redirections []*syntax.Redirect) (_ scope, writes []string) {
	for _, redirection := range redirections {
		target := r.text(s, redirection.Word)
		switch redirection.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			s.stdin = r.heredoc(s, redirection)
		case syntax.WordHdoc:
			s.stdin = target + "\n"
		case syntax.RdrIn, syntax.DplIn:
			s.stdin = Unknown
		default:
			isDescriptor := redirection.Op == syntax.DplOut && strings.Trim(target, "0123456789-") == ""
			if !isDescriptor && !strings.HasPrefix(target, "/dev/") {
				writes = append(writes, target)
			}
		}
	}
	return s, writes
}

func (r *reader) compound(s scope, command syntax.Command) outcome {
	switch command := command.(type) {
	case nil:
	case *syntax.BinaryCmd:
		return r.binary(s, command)
	case *syntax.Block:
		return r.list(s, command.Stmts)
	case *syntax.Subshell:
		r.list(s, command.Stmts)
	case *syntax.IfClause:
		return r.conditional(s, command)
	case *syntax.WhileClause:
		return r.repeat(s, func(s scope) scope { return r.list(r.list(s, command.Cond).any(), command.Do).any() })
	case *syntax.ForClause:
		return r.forLoop(s, command)
	case *syntax.CaseClause:
		r.text(s, command.Word)
		after := s
		for _, item := range command.Items {
			r.fields(s, item.Patterns)
			after = either(after, r.list(s, item.Stmts).any())
		}
		return always(after)
	case *syntax.FuncDecl:
		if command.Name == nil { // zsh runs a function without a name at once
			return r.list(s, []*syntax.Stmt{command.Body})
		}
		r.functions[command.Name.Value] = command.Body
	case *syntax.TimeClause:
		return r.list(s, []*syntax.Stmt{command.Stmt})
	case *syntax.DeclClause:
		return succeeds(r.assign(s, command.Args))
	default:
		r.within(s, command)
	}
	return always(s)
}

func (r *reader) binary(s scope, command *syntax.BinaryCmd) outcome {
	left := r.statement(s, command.X)
	switch command.Op {
	case syntax.AndStmt:
		right := r.statement(left.ok, command.Y)
		return outcome{right.ok, either(left.failed, right.failed)}
	case syntax.OrStmt:
		right := r.statement(left.failed, command.Y)
		return outcome{either(left.ok, right.ok), right.failed}
	}
	piped := s
	piped.stdin = r.output(s, command.X)
	// zsh runs the end of a pipeline in the shell itself, and Bash does not.
	return always(either(s, r.statement(piped, command.Y).any()))
}

func (r *reader) conditional(s scope, clause *syntax.IfClause) outcome {
	after := scope{unreachable: true}
	for ; clause != nil; clause = clause.Else {
		test := succeeds(s) // for the final else
		if len(clause.Cond) > 0 {
			test = r.list(s, clause.Cond)
		}
		after, s = either(after, r.list(test.ok, clause.Then).any()), test.failed
	}
	return always(either(after, s))
}

// repeat follows a loop's body twice, since the second round starts from what the first left.
func (r *reader) repeat(s scope, body func(scope) scope) outcome {
	s = either(s, body(s))
	return always(either(s, body(s)))
}

// maxRounds is how many items of a loop are followed one by one.
const maxRounds = 32

func (r *reader) forLoop(s scope, clause *syntax.ForClause) outcome {
	var name string
	items := []string{Unknown}
	if loop, ok := clause.Loop.(*syntax.WordIter); ok {
		name = loop.Name.Value
		if loop.InPos.IsValid() {
			items = r.fields(s, loop.Items)
		} else if s.args != nil {
			items = s.args
		}
	} else {
		r.within(s, clause.Loop)
	}
	if len(items) > maxRounds || strings.ContainsAny(strings.Join(items, ""), "*?["+Unknown) {
		r.loopOverFiles(s, name, items, clause.Do)
		return r.repeat(s, func(s scope) scope { return r.list(s.set(name, Unknown), clause.Do).any() })
	}
	for _, item := range items {
		s = either(s, r.list(s.set(name, item), clause.Do).any())
	}
	return always(s)
}

// loopOverFiles follows a loop's body for the files that its patterns match now.
// There may be others by then, so the caller follows it for an unknown one too.
func (r *reader) loopOverFiles(s scope, name string, patterns []string, body []*syntax.Stmt) {
	if r.inFileLoop || !Known(s.dir) || len(patterns) > maxRounds {
		return
	}
	var files []string
	for _, pattern := range patterns {
		if Known(pattern) && strings.ContainsAny(pattern, "*?[") {
			files = append(files, Glob(Join(s.dir, pattern))...)
		}
	}
	r.inFileLoop = true
	for _, file := range files[:min(len(files), maxRounds)] {
		r.list(s.set(name, file), body)
	}
	r.inFileLoop = false
}

// within follows the substitutions in a construct that is otherwise of no interest.
func (r *reader) within(s scope, construct syntax.Node) {
	syntax.Walk(construct, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			r.substitute(s, node.Stmts)
		case *syntax.ProcSubst:
			r.substitute(s, node.Stmts)
		case *syntax.Stmt:
			r.list(s, []*syntax.Stmt{node})
		default:
			return true
		}
		return false
	})
}
