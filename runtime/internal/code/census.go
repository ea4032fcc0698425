package code

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Census finds the running servers, so that their code can be sent before the first attack.
type Census struct {
	Index *Index
	known map[int][]Mapping
}

// Take returns the processes of this user that run one of these programs, and their code, sorted by hash.
func (c *Census) Take(uid int, programs []string) (pids []int, files []File) {
	entries, _ := os.ReadDir("/proc")
	known, byHash := map[int][]Mapping{}, map[string]File{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		mappings, seen := c.known[pid]
		if !seen {
			if !runs(pid, uid, programs) {
				continue
			}
			if mappings, _, err = c.Index.survey(pid); err != nil || len(mappings) == 0 {
				continue
			}
		}
		known[pid], pids = mappings, append(pids, pid)
		for _, mapping := range mappings {
			if c.Index.touch(mapping.identity) != nil && len(byHash) < MaxFiles {
				byHash[mapping.Hash] = mapping.File
			}
		}
	}
	c.known = known
	c.Index.Forget()
	return pids, slices.SortedFunc(maps.Values(byHash), func(a, b File) int { return strings.Compare(a.Hash, b.Hash) })
}

func runs(pid, uid int, programs []string) bool {
	name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
	return slices.Contains(programs, strings.TrimSpace(string(name))) && RunsAs(pid, uid)
}

// RunsAs reports whether a process has this uid, and no other to go back to.
func RunsAs(pid, uid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return bytes.Contains(status, fmt.Appendf(nil, "\nUid:\t%[1]d\t%[1]d\t%[1]d\t%[1]d\n", uid))
}
