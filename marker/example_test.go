package marker_test

import (
	"fmt"

	"github.com/treemark/treemark/marker"
)

// A key changes when any of its facts does, whatever their order.
func ExampleManifest_Key() {
	file := marker.Fact{Kind: marker.File, Name: "main.go", Value: marker.Hash("package main\n")}
	tool := marker.Fact{Kind: marker.Tool, Name: "lint", Value: "one build"}
	before := marker.Manifest{file, tool}.Sorted().Key()
	fmt.Println(before == marker.Manifest{tool, file}.Sorted().Key())

	tool.Value = "another build"
	fmt.Println(before == marker.Manifest{file, tool}.Sorted().Key())
	// Output:
	// true
	// false
}
