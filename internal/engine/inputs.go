package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/cache"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/machine"
	"github.com/treemark/treemark/marker"
)

// Surroundings implements [checks.Tree].
func (f *treeFacts) Surroundings(ctx context.Context) (marker.Manifest, error) {
	return f.surroundings.Get("", func() (marker.Manifest, error) {
		refs := []marker.Ref{{Kind: marker.Platform}}
		for _, pattern := range f.config.Carry {
			refs = append(refs, marker.Ref{Kind: marker.Carry, Name: pattern})
		}
		submodules, err := f.repo.Submodules(ctx, f.listing)
		if err != nil {
			return nil, err
		}
		for _, submodule := range submodules {
			refs = append(refs, machine.SubmoduleRef(submodule))
		}
		conversions, err := f.conversions(ctx)
		if err != nil {
			return nil, err
		}
		return f.Facts(ctx, append(refs, conversions...)...)
	})
}

// conversions names all that decides what the tree's blobs become on disk.
func (f *treeFacts) conversions(ctx context.Context) ([]marker.Ref, error) {
	attributes, err := f.machine.Attributes(ctx)
	if err != nil {
		return nil, err
	}
	refs := []marker.Ref{{Kind: marker.Conversion, Name: machine.OwnAttributes}}
	files := git.ConversionFiles(f.listing)
	for _, entry := range files {
		refs = append(refs, marker.Ref{Kind: marker.File, Name: entry.Path})
	}
	tracked, err := smallFilesText(ctx, f.repo, f.cache, files...)
	for _, filter := range git.FiltersIn(attributes + "\n" + tracked) {
		refs = append(refs, marker.Ref{Kind: marker.Conversion, Name: machine.FilterPrefix + filter})
	}
	return refs, err
}

// smallFilesText returns the lines of some small files. They seldom change, so that is kept to save running git.
func smallFilesText(ctx context.Context, repo *git.Repo, c *cache.Cache, files ...filetree.Entry) (string, error) {
	if len(files) == 0 {
		return "", nil
	}
	key := marker.Hash(fmt.Sprint("the lines of ", files))
	if text, found := c.Memo(key); found {
		return string(text), nil
	}
	var texts []string
	err := repo.ReadFiles(ctx, files, func(_ filetree.Entry, text []byte) error {
		texts = append(texts, string(text))
		return nil
	})
	joined := strings.Join(texts, "\n")
	if err == nil {
		c.SetMemo(key, []byte(joined))
	}
	return joined, err
}

// sharedInputs is [checks.Input.Shared], with a warning if the check's inputs match nothing.
func (f *treeFacts) sharedInputs(ctx context.Context, j *job) (facts marker.Manifest, warning string, err error) {
	settings := j.settings
	definition, err := json.Marshal(settings)
	if err != nil {
		return nil, "", err
	}
	facts = marker.Manifest{{
		Kind: marker.Definition, Name: "the definition of " + j.Name,
		Value: marker.Hash(j.Version + j.view() + string(definition)),
	}}
	if len(settings.Inputs) > 0 {
		files, found := f.Matching(settings.Inputs)
		facts = append(facts, files)
		if !found && len(f.config.Carry) == 0 {
			warning = "the inputs of " + j.Name + " match no file in the tree: " +
				"correct them, or list ignored files under carry"
		}
	}
	refs := settings.VariableRefs(settings.Env)
	for _, tool := range settings.Tools {
		if _, err := f.LookPath(tool); err != nil && !checks.InTree(tool) {
			return nil, "", fmt.Errorf("the check %s cannot run: %w", j.Name, err)
		}
		refs = append(refs, settings.ProgramRefs(tool)...)
	}
	declared, err := f.Facts(ctx, refs...)
	if err != nil {
		return nil, "", err
	}
	surroundings, err := f.Surroundings(ctx)
	return slices.Concat(facts, declared, surroundings).Sorted(), warning, err
}
