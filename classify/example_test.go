package classify_test

import (
	"fmt"

	"github.com/treemark/treemark/classify"
)

func ExamplePaths() {
	rules := classify.Rules{classify.Docs: classify.DefaultDocs()}
	fmt.Println(classify.Paths([]string{"README.md"}, rules, classify.Facts{}).Summary())
	fmt.Println(classify.Paths([]string{"README.md", "main.go"}, rules, classify.Facts{}).Summary())
	// Output:
	// it changes only docs
	// it changes code, such as "main.go"
}
