package machine

import (
	"context"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/treemark/treemark/marker"
)

// listedSuffix follows the path of a directory whose names matter. Of another, only its presence does.
const listedSuffix = string(os.PathSeparator)

// Compact shortens facts for a marker. Those about outside paths that still
// hold become one fact about their timestamps, which a hook checks without
// reading any file. If only a timestamp changes, the results still hold.
func (m *Machine) Compact(ctx context.Context, facts marker.Manifest) (compact marker.Manifest) {
	var paths, stamps []string
	now := m.Fresh()
	for _, fact := range facts {
		path := fact.Name
		if fact.Kind == marker.Names {
			path += listedSuffix
		} else if fact.Kind != marker.Path {
			compact = append(compact, fact)
			continue
		}
		stamp, settled := markerStamp(path)
		if !settled || !now.Holds(ctx, marker.Manifest{fact}) {
			compact = append(compact, fact)
			continue
		}
		paths = append(paths, path)
		stamps = append(stamps, stamp)
	}
	if len(paths) == 0 {
		return compact
	}
	m.SaveDigests()
	list := strings.Join(paths, "\x00")
	name := marker.Hash(list)
	m.cache.SetMemo("paths "+name, []byte(list))
	value := marker.Hash(strings.Join(stamps, "\n"))
	return append(compact, marker.Fact{Kind: marker.Stamps, Name: name, Value: value}).Sorted()
}

func markerStamp(path string) (stamp string, settled bool) {
	stamp, info, settled := stampOf(path)
	if info != nil && info.IsDir() && !strings.HasSuffix(path, listedSuffix) {
		return marker.Directory, true
	}
	return stamp, settled
}

func resolveStamps(_ context.Context, m *Machine, name string) (string, error) {
	list, found := m.cache.Memo("paths " + name)
	if !found {
		return marker.Absent, nil
	}
	paths := strings.Split(string(list), "\x00")
	stamps := make([]string, len(paths))
	m.stampsMu.Lock()
	defer m.stampsMu.Unlock()
	// Checks have most of their files in common.
	var unknown []int
	for i, path := range paths {
		if stamps[i] = m.stamps[path]; stamps[i] == "" {
			unknown = append(unknown, i)
		}
	}
	const fewPaths = 200
	var looking sync.WaitGroup
	for share := range slices.Chunk(unknown, max(fewPaths, 1+len(unknown)/runtime.GOMAXPROCS(0))) {
		looking.Go(func() {
			for _, i := range share {
				stamps[i], _ = markerStamp(paths[i])
			}
		})
	}
	looking.Wait()
	if m.stamps == nil {
		m.stamps = make(map[string]string, len(paths))
	}
	for _, i := range unknown {
		m.stamps[paths[i]] = stamps[i]
	}
	return marker.Hash(strings.Join(stamps, "\n")), nil
}
