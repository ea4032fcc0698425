package agent

import "honeyfarm/internal/wire"

// Times are in turns of collectRefusals, which stand still while the agent does.
const (
	lostAfter = 100
	// A clone that gave up may have said so before the agent read its HELLO.
	rememberFor = 3 * lostAfter
)

// unplaced follows the attacks that got into no decoy. Their clones report them, unless they die first.
type unplaced struct {
	arrivals chan wire.Attack

	// Only collectRefusals uses the rest.
	turn            int
	waiting         []awaited
	reported, older map[string]bool
}

type awaited struct {
	wire.Attack
	due int
}

func newUnplaced() *unplaced {
	return &unplaced{arrivals: make(chan wire.Attack, 1024), reported: map[string]bool{}}
}

func (u *unplaced) add(attack wire.Attack) {
	attack.Head, attack.Pending, attack.Reason = nil, nil, "clone-lost"
	select {
	case u.arrivals <- attack:
	default:
	}
}

func (u *unplaced) tickOff(refusals []wire.Attack) {
	for _, attack := range refusals {
		u.reported[attack.ID] = true
	}
}

// lost takes a turn, and returns the attacks whose clones will not report them any more.
func (u *unplaced) lost() (attacks []wire.Attack) {
	if u.turn++; u.turn%rememberFor == 0 {
		u.older, u.reported = u.reported, map[string]bool{}
	}
	for len(u.arrivals) > 0 && len(u.waiting) < maxClones {
		u.waiting = append(u.waiting, awaited{<-u.arrivals, u.turn + lostAfter})
	}
	for ; len(u.waiting) > 0 && u.waiting[0].due <= u.turn; u.waiting = u.waiting[1:] {
		if attack := u.waiting[0].Attack; !u.reported[attack.ID] && !u.older[attack.ID] {
			attacks = append(attacks, attack)
		}
	}
	return attacks
}
