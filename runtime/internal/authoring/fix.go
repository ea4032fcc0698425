package authoring

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

const (
	maxFixSize = 8 << 20
	// How many lines on each side of an added line vouch for its place in the tree.
	neighbours = 6
)

// fix is a vendor's unified diff.
type fix struct {
	preamble string
	files    []*gitdiff.File
}

func readFix(path string) (*fix, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the fix: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFixSize+1))
	if err != nil {
		return nil, fmt.Errorf("read the fix: %w", err)
	}
	parsed, err := parseFix(data)
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return parsed, nil
}

func parseFix(data []byte) (*fix, error) {
	if len(data) > maxFixSize {
		return nil, fmt.Errorf("is larger than %d MiB: give the one commit that fixes the CVE", maxFixSize>>20)
	}
	data = bytes.ReplaceAll(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
	files, preamble, err := gitdiff.Parse(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("is a damaged diff (%w): save it again from its source", err)
	}
	if len(files) == 0 {
		return nil, errors.New("holds no unified diff: give the output of `git format-patch` or `diff -u`, or a file of debian/patches")
	}
	return &fix{preamble, files}, nil
}

var titleLine = regexp.MustCompile(`(?m)^(?:Subject|Description):[ \t]*(?:\[[^\]\n]*\][ \t]*)*(.*(?:\n[ \t]+\S.*)?)`)

// title is the fix's subject in printable ASCII, or empty.
func (f *fix) title() string {
	match := titleLine.FindStringSubmatch(f.preamble)
	if match == nil {
		return ""
	}
	title := match[1]
	// A mail folds its subject, but a description's second line starts its long form.
	if strings.HasPrefix(match[0], "Description") {
		title, _, _ = strings.Cut(title, "\n")
	}
	words := strings.FieldsFunc(title, func(r rune) bool { return r <= ' ' || r > '~' })
	return strings.TrimSuffix(strings.Join(words, " "), ".")
}

// changes says what a fix did to one file of the fixed tree.
type changes struct {
	// added maps each line that the fix added, counted from 1, to the tokens that its hunk removed.
	added map[int]string
	// lost counts the added lines that the file does not have.
	lost int
}

func squeeze(line string) string { return strings.Join(strings.Fields(line), "") }

// locate finds a fix's added lines by their content, because the tree may be of another release.
func locate(hunks []*gitdiff.TextFragment, source string) changes {
	var lines []string
	places := map[string][]int{}
	for line := range strings.Lines(source) {
		line = squeeze(line)
		places[line] = append(places[line], len(lines))
		lines = append(lines, line)
	}
	found := changes{added: map[int]string{}}
	for _, hunk := range hunks {
		var after []string
		var added []int
		var removed strings.Builder
		for _, line := range hunk.Lines {
			if line.Op == gitdiff.OpDelete {
				removed.WriteString(line.Line)
				continue
			}
			if line.Op == gitdiff.OpAdd {
				added = append(added, len(after))
			}
			after = append(after, squeeze(line.Line))
		}
		gone, shift := spaced(tokenize(removed.String(), 0)), int(hunk.NewPosition)-1
		for _, i := range added {
			if place, ok := bestPlace(after, i, lines, places[after[i]], i+shift); ok {
				found.added[place+1], shift = gone, place-i
			} else if after[i] != "" {
				found.lost++
			}
		}
	}
	slide(found.added, lines)
	return found
}

// bestPlace picks the candidate at which most of the hunk's nearby lines match, and of equals the nearest to expected.
func bestPlace(after []string, i int, lines []string, candidates []int, expected int) (int, bool) {
	from, to := max(i-neighbours, 0), min(i+neighbours+1, len(after))
	total := 0
	for _, line := range after[from:to] {
		total += len(line)
	}
	score := func(place int) (sum int) {
		for k := from; k < to; k++ {
			if at := place + k - i; at >= 0 && at < len(lines) && lines[at] == after[k] {
				sum += len(after[k])
			}
		}
		return sum
	}
	if expected >= 0 && expected < len(lines) && lines[expected] == after[i] && score(expected) == total {
		return expected, true
	}
	distance := func(place int) int { return max(place-expected, expected-place) }
	best, bestScore := 0, 0
	for _, place := range candidates {
		if sum := score(place); sum > bestScore || sum == bestScore && distance(place) < distance(best) {
			best, bestScore = place, sum
		}
	}
	return best, bestScore > 0 && 2*bestScore >= total
}

// slide moves each run of added lines as far down as it reads the same. A diff may show a new check
// as the old check's body followed by the new condition.
func slide(added map[int]string, lines []string) {
	for first := 1; first <= len(lines); first++ {
		next := first
		for has(added, next) {
			next++
		}
		for ; next > first && next <= len(lines) && !has(added, next) && lines[first-1] == lines[next-1]; first, next = first+1, next+1 {
			added[next] = added[first]
			delete(added, first)
		}
		first = max(first, next-1)
	}
}

func has(added map[int]string, line int) bool {
	_, ok := added[line]
	return ok
}
