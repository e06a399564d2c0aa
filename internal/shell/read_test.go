package shell

import (
	"errors"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A transcript notes each command as its arguments, with | between them and ? for what is unknown.
type transcript struct{ commands []string }

func (t *transcript) Command(c Command) {
	t.commands = append(t.commands, strings.ReplaceAll(strings.Join(c.Args, "|"), Unknown, "?"))
}

func (*transcript) Output(Command) string { return Unknown }

func heard(t *testing.T, line string) string {
	t.Helper()
	var all transcript
	if err := Read(line, "/work", "/home/me", &all); err != nil {
		t.Errorf("%s: %v", line, err)
	}
	return strings.Join(all.commands, "; ")
}

func TestWords(t *testing.T) {
	for line, want := range map[string]string{
		`p a\ b 'c d' "e\"f" $'\x41\n' ""`:           "p|a b|c d|e\"f|A\n|",
		`p ~ ~/x '~' ~+ ~other/x`:                    "p|/home/me|/home/me/x|~|/work|?/x",
		`p {a,b{c,d}}x {1..3} '{a,b}' *.go`:          "p|ax|bcx|bdx|1|2|3|{a,b}|*.go",
		`p {1..99999}`:                               "p|?",
		`v='a b'; p $v "$v" x${v}y`:                  "p|a|b|a b|xa|by",
		`v=; p $v "$v" ${v:-d} ${v:+e}`:              "p||d",
		`v=--force; p ${v:-} ${v:-$X} ${v#--} ${#v}`: "p|--force|--force|force|7",
		`v=a\ b; v+=c; p "$v" ${v/b/x} ${v:2}`:       "p|a bc|a|xc|bc",
		`v=; : ${v:=d}; p $v`:                        ":|d; p|d",
		`unset v; p ${v:-d} ${v-d}`:                  "p|d|?",
		`IFS=,; v=a,b; p $v`:                         "p|a|b",
		`v=(a 'b c'); v+=(d); p "${v[@]}" ${v[2]}`:   "p|a|b c|d|d",
		`v=(a); v[1]=b; p "${v[@]}"`:                 "p|?",
		`set -- a 'b c'; p "x$@" $#; shift; p "$@"`:  "p|xa|b c|2; p|b c",
		`f() { p "$@" ${1:-d}; }; f`:                 "p|d",
		`p "$(printf '%s-' a b)" $(echo -f)`:         "printf|%s-|a|b; echo|-f; p|a-b-|-f",
		`p {a,b}$(q) ${X:-$(r)} <(s) $((1+$(u)))`:    "q; r; s; u; p|a?|b?|?|?|?",
		"v=a; sh <<E\np $v \\$X\nE":                  "p|a|?",
	} {
		if got := heard(t, line); got != want {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestAnOperatorOnAnUnknownValueIsUnknown(t *testing.T) {
	for _, word := range []string{
		"${#X}", "${X:-d}", "${X:+d}", "${X-d}", "${X#?}", "${X%%*}", "${X/?/d}", "${X:1}", "${X^^}", "${X@Q}", "${!X}",
		"${#X[@]}", "${X[1]}", "${#part}", "${part##*/}", "${known#$X}", "${known/a/$X}", "${known:X}", "${known:${#X}}",
		"${empty:-${#X}}", "${!name}", "${!kn*}", "$((X+1))", "${#@}", "$#", "${1:-d}",
	} {
		if got := heard(t, `known=abc empty= name=X part=$X/a; p "`+word+`"`); got != "p|?" {
			t.Errorf("%s gives %s", word, got)
		}
	}
}

func TestLaunchers(t *testing.T) {
	for _, launcher := range []string{
		"mise exec --", "mise x go@1 node@2 --", "asdf exec", "direnv exec .", "nix develop .#ci -c", "devbox run --",
		"uv run --with x", "poetry run", "conda run -n base", "pkgx +go", "npx --yes", "pnpm exec", "fnm exec --using 2",
	} {
		if got := heard(t, launcher+" p -c x"); !strings.HasPrefix(got, "p|-c|x; ") {
			t.Errorf("behind %s: %s", launcher, got)
		}
	}
	for line, want := range map[string]string{
		"mise exec -c 'p x'":          "p|x; mise|exec|-c|p x",
		"nix-shell -p go --run 'p x'": "p|x; nix-shell|-p|go|--run|p x",
		"mise install p":              "mise|install|p",
		"npm run p":                   "npm|run|p",
	} {
		if got := heard(t, line); got != want {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestExpansionIsBounded(t *testing.T) {
	large := "a=" + strings.Repeat("x", 1<<16) + "; "
	for name, line := range map[string]string{
		"replacing": large + "p ${a//x/$a}",
		"braces":    large + "p " + strings.Repeat("{a,b}", 13) + "$a",
		"ranges":    "p " + strings.Repeat("{1..9999} ", 100),
		"appending": large + strings.Repeat("a+=$a; ", 60),
		"arrays":    "a=(x); " + strings.Repeat(`a+=("${a[@]}"); `, 60),
	} {
		if err := Read(line, "/", "/", &transcript{}); !errors.Is(err, ErrTooBig) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// The words are only ever given to printf.
func TestWordsAgreeWithBash(t *testing.T) {
	if exec.Command("bash", "-c", "((BASH_VERSINFO >= 4))").Run() != nil {
		t.Skip("needs Bash 4")
	}
	pieces := []string{
		"a", "-f", `\ `, `'q r'`, `""`, "$v", `"$v"`, "${e}", `"$e"`, "${e:-d}", "${v:+y}", "${v#o}", `"${v%w*}"`, "${#v}",
		"${v/n/N}", "${v:1:4}", `"$@"`, `"<$@>"`, "$*", "${2}", `"${l[@]}"`, "${l[1]}", "{x,y}", `$'\t'`, "$(echo s t)",
	}
	const start = `v='one two' e=; l=(i 'j k'); set -- 1 '2 3'; `
	random := rand.New(rand.NewPCG(1, 2))
	var script strings.Builder
	var words, got []string
	for range 500 {
		var word string
		for range 1 + random.IntN(3) {
			word += strings.Replace(pieces[random.IntN(len(pieces))], "$v", "${v}", 1)
		}
		commands := strings.Split(heard(t, start+"p "+word), "; ")
		words = append(words, word)
		got = append(got, commands[len(commands)-1]+"|")
		script.WriteString("printf '%s|' p " + word + "; echo\n")
	}
	out, err := exec.Command("bash", "-c", start+script.String()).Output()
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range strings.Split(strings.TrimSuffix(string(out), "\n"), "\n") {
		if diff := cmp.Diff(want, got[i]); diff != "" {
			t.Errorf("%s:\n%s", words[i], diff)
		}
	}
}
