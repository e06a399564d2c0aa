package commitrules

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/treemark/treemark/internal/git"
)

// Secrets are put together at run time, so that this file passes the scan.
func body(n int) string { return strings.Repeat("q7Lm2Xw9Rt4Yb8Nc1Vd6", 9)[:n] }

func header(kind string) string { return "-----BEGIN " + kind + "PRIVATE KEY-----" }

// scanText scans a file's lines. Those that start with "=" were there before.
func scanText(text string) string {
	found, _ := scan(func(visit func(*git.PatchLine)) error {
		for i, line := range strings.Split(text, "\n") {
			line, old := strings.CutPrefix(line, "=")
			visit(&git.PatchLine{Path: "a", Number: i + 1, Added: !old, Text: []byte(line)})
		}
		return nil
	})
	var all []string
	for _, f := range found {
		all = append(all, fmt.Sprintf("%d %s", f.Line, f.Message))
	}
	return strings.Join(all, "; ")
}

func tokens() map[string]string {
	return map[string]string{
		"AKIA" + strings.ToUpper(body(16)):                                "an AWS access key",
		"aws_secret_access_key = " + body(38) + "/+":                      "an AWS secret key",
		"aws-secret-access-key: " + body(40):                              "an AWS secret key",
		`env["AWS_SECRET_KEY"] = "` + body(40):                            "an AWS secret key",
		`\"SecretAccessKey\": \"` + body(40):                              "an AWS secret key",
		"<SecretAccessKey>" + body(40):                                    "an AWS secret key",
		"ghs_" + "12345_eyJ" + body(30) + "." + body(90) + "." + body(80): "a GitHub token",
		"ghp_" + body(36):                                                 "a GitHub token",
		"github_pat_" + body(22) + "_" + body(59):                         "a GitHub token",
		"sk-" + body(48):                                                  "an OpenAI key",
		"sk-proj-" + body(20) + "_-" + body(80):                           "an OpenAI key",
		"sk-ant-api03-" + body(93) + "AA":                                 "an Anthropic key",
		"xoxb-" + "1234567890-1234567890-" + body(24):                     "a Slack token",
		"hooks.slack.com/services/T0123ABC/B0123AB/" + body(24):           "a Slack webhook",
	}
}

func TestScan(t *testing.T) {
	const key = "1 a private key"
	cases := map[string]string{
		header("RSA ") + "\n" + body(64): key,
		header("OPENSSH "):               key,
		header("RSA ") + "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES,AB\n\n" + body(64):     key,
		`"private_key": "` + header("") + `\n` + body(64) + `\n"`:                        key,
		`k := "` + header("EC ") + `\n" +` + "\n\t\"" + body(64):                         key,
		`b"` + header("RSA ") + `\n"` + "\nb\"" + body(64) + `\n"`:                       key,
		`pem.append("` + header("") + `\n");` + "\n" + `pem.append("` + body(64) + `");`: key,
		"key: |" + header("") + " " + body(64) + " " + body(64):                          key,
		"=" + header("OPENSSH ") + "\n=" + body(70) + "\n" + body(70):                    key,
		"=" + header("RSA ") + "\n=" + body(64) + "\n=-----END\n" + body(64):             "",
		`if strings.HasPrefix(s, "` + header("RSA ") + `") {` + "\n\treturn nil":         "",
		header("RSA ") + "\n...\n-----END":                                               "",
		header("RSA ") + "\n<your key here>":                                             "",
		"-----BEGIN CERTIFICATE-----\n" + body(64):                                       "",
		"# treemark:allow secret a test key\n" + header("") + "\n" + body(64):            "",

		"AKIA" + "IOSFODNN7EXAMPLE":                               "",
		"ghp_" + strings.Repeat("x", 36):                          "",
		"highs_solver_options.primal_feasibility.tolerance_value": "",
		"task-" + body(48):                                        "",
		"AAAAKIA" + strings.Repeat("A", 16):                       "",
		"ghp_" + body(20):                                         "",
		"secret_access_key = os.environ.get(name)":                "",
		"ghp_" + body(36) + " # treemark:allow secret x":          "",
		"=ghp_" + body(36):                                        "",

		"<<<<<<< HEAD\na\n||||||| base\n>>>>>>> topic": "1 a conflict marker; 3 a conflict marker; 4 a conflict marker",
		" <<<<<<< quoted\n>>>>>>>>>>>>>>>> art":        "",
	}
	for token, name := range tokens() {
		cases[token] = "1 " + name
		cases[`{"text": "a\n`+token+`"}`] = "1 " + name
	}
	for text, want := range cases {
		for _, saved := range []string{text, strings.ReplaceAll(text, "\n", "\r\n") + "\r"} {
			if got := scanText(saved); got != want {
				t.Errorf("%q: found %q, want %q", saved, got, want)
			}
		}
	}
}

func TestScanReadsUTF16(t *testing.T) {
	text, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("A=1\r\nB=ghp_" + body(36) + "\r\n")
	if got := scanText(text); got != "2 a GitHub token" {
		t.Errorf("found %q", got)
	}
}

func TestATokenIsFoundInAnyText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, after := rapid.String().Draw(t, "before"), rapid.String().Draw(t, "after")
		for token := range tokens() {
			if tokenIn([]byte(before+`"`+token+`"`+after)) == "" {
				t.Fatalf("missed %q", token)
			}
		}
	})
}

func FuzzScanPrintsNoSecret(f *testing.F) {
	f.Add(header("RSA ") + "\nA: b\n" + body(64))
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ReplaceAll(text, "treemark:", "")
		if got := scanText(text + "\nghp_" + body(36)); !strings.Contains(got, "GitHub") || strings.Contains(got, body(8)) {
			t.Errorf("found %q", got)
		}
	})
}

func TestLintSubject(t *testing.T) {
	for _, subject := range []string{
		"feat: a", "fix(a/b, c)!: 修复", "\uFEFFdocs: a\r", "Merge branch 'a' into b", "Merge pull request #1 from a/b",
		"Merge 1234abc into 5678def", "Merge https://example.com/a", `Revert "anything"`, "fixup! a", "squash! a", "amend! a",
	} {
		if err := LintSubject(subject); err != nil {
			t.Errorf("%q: %v", subject, err)
		}
	}
	for subject, want := range map[string]string{
		"": "start with one of", "Add a": "start with one of", "feature: a": "start with one of", "Merge sort is faster here": "start with one of",
		"Revert the change": "start with one of", "fix:a": "a colon and a space", "fix a": "a colon and a space",
		"fix:  ": "description is missing", "fix(): a": "scope", "fix(a: b": "scope",
	} {
		if err := LintSubject(subject); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", subject, err, want)
		}
	}
}

func FuzzSubject(f *testing.F) {
	f.Add("\uFEFF# a\r\n\r\nfix(a)!: b\r\n")
	f.Add("# ------------------------ >8 ------------------------\ndiff")
	f.Fuzz(func(t *testing.T, message string) {
		subject := Cleanup{Edited: true}.Subject([]byte(message))
		if strings.Contains(subject, "\n") {
			t.Errorf("the subject is %q", subject)
		}
		if err := LintSubject(subject); err != nil && strings.ContainsAny(err.Error(), "\x1b\r") {
			t.Errorf("the refusal could drive a terminal: %q", err)
		}
	})
}
