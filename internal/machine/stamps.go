package machine

import (
	"context"
	"encoding/binary"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/treemark/treemark/marker"
)

// A stamp changes whenever what is at a path does. It is zero if nothing is there.
type stamp struct{ mode, size, modified, changed int64 }

// isDirectory is the stamp of a directory of which only the presence matters.
var isDirectory = stamp{mode: -1}

func stampOf(info fs.FileInfo) stamp {
	return stamp{int64(info.Mode()), info.Size(), info.ModTime().UnixNano(), changeTimeOf(info).UnixNano()}
}

func (s stamp) numbers() [4]int64 { return [...]int64{s.mode, s.size, s.modified, s.changed} }

func (s stamp) String() string {
	text := make([]byte, 0, 64)
	for _, number := range s.numbers() {
		text = append(strconv.AppendInt(text, number, 36), '.')
	}
	return string(text)
}

// isSettled is false after a change so recent that a further one might get the same time.
func (s stamp) isSettled() bool { return time.Since(time.Unix(0, s.changed)) > settleTime }

// listedSuffix follows the path of a directory whose names matter. Of another, only its presence does.
const listedSuffix = string(os.PathSeparator)

// Compact shortens facts for a marker. Those about outside paths that still
// hold become one fact about their timestamps, which a hook checks without
// reading any file. If only a timestamp changes, the results still hold.
func (m *Machine) Compact(ctx context.Context, facts marker.Manifest) (compact marker.Manifest) {
	var paths []string
	var stamps []stamp
	now := m.Fresh()
	for _, fact := range facts {
		path := fact.Name
		if fact.Kind == marker.Names {
			path += listedSuffix
		} else if fact.Kind != marker.Path {
			compact = append(compact, fact)
			continue
		}
		found := stampAll([]string{path})[0]
		if !found.isSettled() || !now.Holds(ctx, marker.Manifest{fact}) {
			compact = append(compact, fact)
			continue
		}
		paths = append(paths, path)
		stamps = append(stamps, found)
	}
	if len(paths) == 0 {
		return compact
	}
	m.SaveDigests()
	list := strings.Join(paths, "\x00")
	name := marker.Hash(list)
	m.cache.SetMemo("paths "+name, []byte(list))
	return append(compact, marker.Fact{Kind: marker.Stamps, Name: name, Value: hashOfStamps(stamps)}).Sorted()
}

// A stampedList is paths, mostly in order, with the stamp of each.
type stampedList struct {
	paths  []string
	stamps []stamp
}

func resolveStamps(_ context.Context, m *Machine, name string) (string, error) {
	list, found := m.cache.Memo("paths " + name)
	if !found {
		return marker.Absent, nil
	}
	paths := strings.Split(string(list), "\x00")
	m.stampsMu.Lock()
	defer m.stampsMu.Unlock()
	stamps := make([]stamp, len(paths))
	unknown := make([]string, 0, len(paths))
	places := make([]int, 0, len(paths))
	for i, path := range paths {
		if stamps[i], found = m.knownStamp(path); !found {
			unknown = append(unknown, path)
			places = append(places, i)
		}
	}
	for i, found := range stampAll(unknown) {
		stamps[places[i]] = found
	}
	m.stamped = append(m.stamped, stampedList{paths, stamps})
	return hashOfStamps(stamps), nil
}

// knownStamp spares a second look, since checks have most of their files in common.
func (m *Machine) knownStamp(path string) (stamp, bool) {
	for _, list := range m.stamped {
		if i, found := slices.BinarySearch(list.paths, path); found {
			return list.stamps[i], true
		}
	}
	return stamp{}, false
}

func stampAll(paths []string) []stamp {
	const fewPaths = 200
	share := max(fewPaths, 1+len(paths)/runtime.GOMAXPROCS(0))
	stamps := make([]stamp, len(paths))
	var looking sync.WaitGroup
	for start := share; start < len(paths); start += share {
		looking.Go(func() { stampEach(paths[start:min(start+share, len(paths))], stamps[start:]) })
	}
	stampEach(paths[:min(share, len(paths))], stamps)
	looking.Wait()
	return stamps
}

func hashOfStamps(stamps []stamp) string {
	text := make([]byte, 0, 32*len(stamps))
	for _, s := range stamps {
		for _, number := range s.numbers() {
			text = binary.LittleEndian.AppendUint64(text, uint64(number))
		}
	}
	return marker.Hash(text)
}
