package gosrc

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
)

// Outlines returns the outlines of some packages' files, by path. Parsing would be most
// of what planning costs, so each package's are stored under the content of its files.
func Outlines(ctx context.Context, tree checks.Tree, packages [][]filetree.Entry) (map[string]*Outline, error) {
	outlines := map[string]*Outline{}
	note := func(files []filetree.Entry, found []*Outline) {
		for i, file := range files {
			outlines[file.Path] = found[i]
		}
	}
	var unknown [][]filetree.Entry
	for _, files := range packages {
		text, _ := tree.Memo(outlinesKey(files))
		if found := decodeOutlines(text); len(found) == len(files) {
			note(files, found)
		} else {
			unknown = append(unknown, files)
		}
	}
	parse := func(_ filetree.Entry, source []byte) *Outline { return ReadOutline(source) }
	parsed, err := filetree.MapFiles(ctx, tree, slices.Concat(unknown...), parse)
	if err != nil {
		return nil, err
	}
	for _, files := range unknown {
		note(files, parsed)
		tree.SetMemo(outlinesKey(files), encodeOutlines(parsed[:len(files)]))
		parsed = parsed[len(files):]
	}
	return outlines, nil
}

func outlinesKey(files []filetree.Entry) string { return fmt.Sprint("the outlines of ", files) }

func encodeOutlines(outlines []*Outline) []byte {
	c := &codec{}
	codeList(c, &outlines, c.outline)
	return c.data
}

func decodeOutlines(data []byte) (outlines []*Outline) {
	c := &codec{isReading: true, data: data, text: string(data)}
	codeList(c, &outlines, c.outline)
	return outlines
}

// A codec either writes values or reads them, so that their order is stated once.
// JSON would take as long as parsing does, and gob slows the start of every hook.
type codec struct {
	isReading bool
	// data is what has been written, or what is left to read. Text is all that there was to read.
	data []byte
	text string
}

func (c *codec) outline(pointer **Outline) {
	parses := *pointer != nil
	c.flag(&parses)
	if !parses {
		return
	}
	if c.isReading {
		*pointer = &Outline{}
	}
	o := *pointer
	c.hash(&o.Hash)
	codeNumber(c, &o.NameEnd)
	codeList(c, &o.Imports, func(imported *Import) {
		c.string(&imported.Name)
		c.string(&imported.Path)
	})
	codeList(c, &o.Decls, c.decl)
	c.string(&o.Constraint)
	codeList(c, &o.Always, c.code)
	codeNumber(c, &o.Traits)
}

func (c *codec) decl(pointer **Decl) {
	if c.isReading {
		*pointer = &Decl{}
	}
	d := *pointer
	codeNumber(c, &d.Kind)
	codeList(c, &d.Names, c.string)
	c.string(&d.Receiver)
	c.code(&d.Head)
	c.code(&d.Body)
	codeNumber(c, &d.BodyStart)
	codeNumber(c, &d.Line)
	c.hash(&d.Place)
	c.flag(&d.Alias)
	c.flag(&d.HasValue)
	c.flag(&d.Runs)
	c.flag(&d.MayWrapPrintf)
}

func (c *codec) code(code *Code) {
	c.hash(&code.Hash)
	codeList(c, &code.Mentions, func(mention *Mention) {
		c.string(&mention.Name)
		c.string(&mention.Selector)
	})
	codeNumber(c, &code.Traits)
}

func (c *codec) hash(hash *Hash) {
	if c.isReading {
		c.data = c.data[copy(hash[:], c.data):]
	} else {
		c.data = append(c.data, hash[:]...)
	}
}

func (c *codec) flag(flag *bool) {
	number := 0
	if *flag {
		number = 1
	}
	codeNumber(c, &number)
	*flag = number == 1
}

func (c *codec) string(text *string) {
	size := c.size(len(*text))
	if !c.isReading {
		c.data = append(c.data, *text...)
		return
	}
	*text = c.text[len(c.text)-len(c.data):][:size]
	c.data = c.data[size:]
}

// size never reads more than there is data left for.
func (c *codec) size(size int) int {
	codeNumber(c, &size)
	if c.isReading {
		return max(min(size, len(c.data)), 0)
	}
	return size
}

func codeNumber[T ~int | ~uint8](c *codec, number *T) {
	if !c.isReading {
		c.data = binary.AppendUvarint(c.data, uint64(*number))
		return
	}
	value, size := binary.Uvarint(c.data)
	*number = T(value)
	c.data = c.data[max(size, 0):]
}

func codeList[T any](c *codec, list *[]T, each func(*T)) {
	if size := c.size(len(*list)); c.isReading {
		*list = make([]T, size)
	}
	for i := range *list {
		each(&(*list)[i])
	}
}
