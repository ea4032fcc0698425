package learning

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"sync"
	"time"

	"honeyfarm/internal/learned"
	"honeyfarm/internal/payl"
	"honeyfarm/internal/signature"
)

// modelLife is how long the farm keeps the model of a node that has gone.
const modelLife = 7 * 24 * time.Hour

// scorer holds this node's PayL model, and its sum with those of the other nodes.
type scorer struct {
	mu        sync.Mutex
	own, farm payl.Model
	unshared  bool
}

func (s *scorer) train(payload []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.own.Train(payload)
	s.farm.Train(payload)
	s.unshared = true
}

func (s *scorer) score(request signature.Request) float64 {
	payload := request.Payload()
	s.mu.Lock()
	defer s.mu.Unlock()
	return math.Round(s.farm.Score(payload))
}

func (l *Learner) modelID() string { return signature.ID(l.settings.Load().node) }

func (l *Learner) shareModel() error {
	l.scorer.mu.Lock()
	model, unshared := l.scorer.own.Encode(), l.scorer.unshared
	l.scorer.unshared = false
	l.scorer.mu.Unlock()
	if !unshared {
		return nil
	}
	body, _ := json.Marshal(model)
	return l.Rules.Offer(learned.Item{Kind: payl.Kind, ID: l.modelID(), Body: body, State: learned.Active,
		Expires: time.Now().Add(modelLife), Reason: fmt.Sprint("byte distributions of ordinary requests on ", l.settings.Load().node)})
}

// followModels merges the other nodes' models as they come. A new agent also finds its own last one among them.
func (l *Learner) followModels(ctx context.Context) {
	first := true
	l.Rules.Watch(ctx, payl.Kind, func(items []learned.Item) {
		var farm, earlier payl.Model
		for _, item := range items {
			var encoded []byte
			json.Unmarshal(item.Body, &encoded)
			model, err := payl.Decode(encoded)
			l.Report("a PayL model is left out", err)
			if own := item.ID == l.modelID(); err == nil && own && first {
				earlier.Merge(model)
			} else if err == nil && !own && item.InForce(time.Now()) {
				farm.Merge(model)
			}
		}
		first = false
		l.scorer.mu.Lock()
		defer l.scorer.mu.Unlock()
		l.scorer.own.Merge(&earlier)
		farm.Merge(&l.scorer.own)
		l.scorer.farm = farm
	})
}
