package authoring

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"modernc.org/cc/v4"
)

// The patterns match a name, or text in which each token has a space on both sides.
var (
	failure     = regexp.MustCompile(`(?i)(^|_)err(or)?($|_)|invalid|bad|fail|too_|denied|forbid|reject|abort|overflow|malformed|illegal|^APR_E(INVAL|GENERAL|NOSPC|NOMEM|ACCES)`)
	goesOn      = regexp.MustCompile(`^ (continue|return (NGX_OK|NGX_AGAIN|OK|APR_SUCCESS|APR_EAGAIN|HANDLER_GO_ON|HANDLER_WAIT_FOR_EVENT)) ; $`)
	setsFailure = regexp.MustCompile(` = (NGX_ERROR|NGX_\w*INVALID\w*|APR_E[A-Z]+|HANDLER_ERROR) ; | \w*_error = [a-z]\w*(bad|invalid|missing|excess|reject)\w* ; `)
	endsRequest = regexp.MustCompile(` (\w*(close_request|terminate_\w+|send_goaway\w*|send_rst_stream|connection_error|finalize_connection|close_connection|session_shutdown|stream_rst)|ap_die) \( `)
	complains   = regexp.MustCompile(` (ngx_log_error|log_error) \( | APLOG_(INFO|NOTICE|WARNING|ERR|CRIT) `)
	call        = regexp.MustCompile(` ([A-Za-z_]\w*) \(`)
	literal     = regexp.MustCompile(`"(\\.|[^"\\])*"`)
	allocator   = regexp.MustCompile(`(?i)alloc|dup$|push|create|_new$|_make$|_init$|_add$|get_free|acquire`)
	noMemory    = regexp.MustCompile(`(?i)ENOMEM|out of memory|allocat`)
	systemError = regexp.MustCompile(` (\w*errno|log_perror) `)
	backend     = regexp.MustCompile(`(?i)upstream|back-?end|origin server|remote server`)
	fromBackend = regexp.MustCompile(`_UPSTREAM_(INVALID|FT)`)
	// A function may leave its failure in a variable, as nginx's script engine does.
	storedFailure = regexp.MustCompile(`^ (\S+ (->|\.) )*(status|rc|rv|err|error) (!= \w+ |== NGX_ERROR |< 0 )?$`)
	// checker matches the functions whose result depends on their input alone.
	checker = regexp.MustCompile(`(?i)str|mem(r?chr|cmp|mem)|ato[a-z]+$|hexto|parse|scan|valid|check|unsafe|escape|cmp|` +
		`(^|_)(is|has)|_eq|len$|table_get|request_get|btst|^(sizeof|ngx_m(in|ax)|__builtin_expect|(un)?likely)$`)
)

// verdict says what a branch does.
type verdict int

const (
	goesOnAsUsual verdict = iota
	rejects
	allocationFailed
	backendFailed
	systemFailed
	calleeFailed
)

// outcome lists what runs in the branch, and behind the label that it goes to.
func (b *branch) outcome() []*statement {
	var steps []*statement
	for _, step := range b.steps {
		if step.kind == plain || step.kind == jump {
			steps = append(steps, step)
		}
	}
	last := b.last()
	if last.kind != jump || last.tokens[0].text != "goto" {
		return steps
	}
	b.body.each(func(label *statement) {
		if label.kind != gotoLabel || label.tokens[0].text != last.tokens[1].text {
			return
		}
		for _, step := range label.parent.children[len(label.earlier()):] {
			if step.kind == plain || step.kind == jump {
				steps = append(steps, step)
			}
			if step.holdsJump() {
				break
			}
		}
	})
	return steps
}

// status is the HTTP error status that the branch names, or 0.
func (b *branch) status() int {
	for _, step := range b.outcome() {
		for _, t := range step.tokens {
			text := t.text
			if macro := b.ast.Macros[text]; macro != nil && strings.Contains(text, "HTTP_") && len(macro.ReplacementList()) == 1 {
				text = macro.ReplacementList()[0].SrcStr()
			} else if !strings.Contains(step.text(), "status") && step.kind != jump {
				continue
			}
			if status, err := strconv.Atoi(text); err == nil && status >= 400 && status <= 599 {
				return status
			}
		}
	}
	return 0
}

func (b *branch) fails(text string) bool {
	last := b.last()
	switch {
	case b.status() != 0 || endsRequest.MatchString(text) || setsFailure.MatchString(text):
		return true
	case last.kind != jump || goesOn.MatchString(last.text()):
		return false
	case failure.MatchString(last.tokens[1].text):
		return true
	case last.value == nil:
		return last.tokens[0].text != "break" && complains.MatchString(text) && !goesOn.MatchString(b.outcome()[len(b.outcome())-1].text())
	}
	// What a call or a variable gives back may well be success.
	_, constant := last.value.Value().(cc.Int64Value)
	return last.text() == " return NULL ; " || constant && (last.tokens[1].text == "-" || complains.MatchString(text))
}

// callees lists the functions whose results the branch's condition tests, directly or as the statement before stored them.
func (b *branch) callees() []string {
	if b.guard == nil {
		return nil
	}
	condition := spaced(b.guard.tokens)
	if b.widened != nil {
		condition = spaced(slices.Concat(b.widened...))
	}
	tested := condition
	// Several results may be stored before one test of them all.
	for _, before := range slices.Backward(b.guard.earlier()) {
		target, value, assigns := strings.Cut(before.text(), " = ")
		if !assigns || before.kind != plain && before.kind != declaration {
			break
		}
		name := regexp.QuoteMeta(target[strings.LastIndex(target, " ")+1:])
		compared := ` ` + name + ` (== NULL|[=!]= (NGX_OK|NGX_ERROR|OK|APR_SUCCESS|0|- 1)|< 0) | NULL == (\S+ (->|\.) )*` + name + ` `
		if regexp.MustCompile(compared + `|(^|[!(|&]) (\S+ (->|\.) )*` + name + ` ($|[)|&])`).MatchString(condition) {
			tested += " " + value
		}
	}
	var names []string
	for _, match := range call.FindAllStringSubmatch(literal.ReplaceAllString(tested, ""), -1) {
		names = append(names, match[1])
	}
	return names
}

func (b *branch) judge(s *server) verdict {
	text := ""
	for _, step := range b.outcome() {
		text += step.text()
	}
	status, callees := b.status(), b.callees()
	messages := strings.Join(literal.FindAllString(text, -1), "")
	blamesClient := status >= 400 && status < 500 || strings.Contains(messages, `"client `)
	switch {
	case !b.fails(text):
		return goesOnAsUsual
	case noMemory.MatchString(text) || slices.ContainsFunc(callees, allocator.MatchString):
		return allocationFailed
	case s.backends.MatchString(b.file+":"+b.name) || status >= 502 && status <= 504 || fromBackend.MatchString(text) ||
		!blamesClient && backend.MatchString(messages):
		return backendFailed
	case systemError.MatchString(text):
		return systemFailed
	case !blamesClient && len(callees) == 0 && b.guard != nil && storedFailure.MatchString(b.guard.text()):
		return calleeFailed
	case !blamesClient && slices.ContainsFunc(callees, func(name string) bool { return !checker.MatchString(name) }):
		return calleeFailed
	}
	return rejects
}
