package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"
)

// NodeState is what the monitor last learned of a node.
type NodeState struct {
	Name    string `json:"name"`
	Kind    Kind   `json:"kind"`
	Address string `json:"address"`
	// Up says that the last call was answered. Seen is when one last was.
	Up    bool      `json:"up"`
	Seen  time.Time `json:"seen,omitzero"`
	Error string    `json:"error,omitempty"`
	// Status is the node's own word, as `honeyfarm status --json` prints it.
	Status json.RawMessage `json:"status,omitempty"`
	// CertificateEnd is from the certificate that the node showed.
	CertificateEnd time.Time `json:"certificate_end,omitzero"`
	SelfTest       SelfTest  `json:"self_test,omitzero"`
}

// SelfTest is the outcome of a node's last self-test. It is zero where nothing is armed.
type SelfTest struct {
	Time   time.Time `json:"time"`
	Passed bool      `json:"passed"`
	Error  string    `json:"error,omitempty"`
}

// Node is a node's state, and its account with the store.
type Node struct {
	NodeState
	// Events counts those ever stored, and Rejected those that were damaged or not the node's to report.
	Events   int64 `json:"events"`
	Rejected int64 `json:"rejected"`
	// Gaps counts the times that the node's log dropped events before they were fetched.
	Gaps  int64 `json:"gaps"`
	Bytes int64 `json:"bytes"`
}

// Nodes lists the nodes that the monitor collects from, by name.
func (s *Store) Nodes(ctx context.Context) ([]Node, error) {
	nodes, err := all(ctx, s.readers, func(rows *sql.Rows, n *Node) error {
		return rows.Scan(decoded{&n.NodeState}, &n.Events, &n.Rejected, &n.Gaps, &n.Bytes)
	}, `SELECT state, events, rejected, gaps, bytes FROM nodes WHERE state IS NOT NULL ORDER BY name`)
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, node := range nodes {
		if state, known := s.states[node.Name]; known {
			nodes[i].NodeState = state
		}
	}
	return nodes, err
}

// SetNode stores a node's state. Nodes shows it even if the disk is too full for that.
func (s *Store) SetNode(state NodeState) error {
	s.mu.Lock()
	s.states[state.Name] = state
	s.mu.Unlock()
	return s.change(func(c *change) {
		c.exec(`INSERT INTO nodes (name, state) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET state = ?2`, state.Name, c.encode(state))
	})
}

// KeepNodes drops all other nodes from the list. Their events stay.
func (s *Store) KeepNodes(names []string) error {
	return s.change(func(c *change) {
		c.exec(`UPDATE nodes SET state = NULL WHERE name NOT IN (SELECT value FROM json_each(?))`, c.encode(append([]string{}, names...)))
	})
}

// Cursor returns that of the node's last stored batch.
func (s *Store) Cursor(ctx context.Context, node string) (cursor string, err error) {
	err = s.readers.QueryRowContext(ctx, `SELECT coalesce(max(cursor), '') FROM nodes WHERE name = ?`, node).Scan(&cursor)
	return cursor, err
}
