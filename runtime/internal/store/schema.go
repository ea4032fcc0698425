package store

// migrations are the formats of the store's own tables. Times are Unix microseconds.
//
// Rows refer to sessions and sources by sequence number, so that the indexes grow at their ends.
var migrations = []string{`
CREATE TABLE events (
	seq INTEGER PRIMARY KEY, id INTEGER NOT NULL, node TEXT NOT NULL, time INTEGER NOT NULL,
	action TEXT NOT NULL, cve TEXT, source INTEGER, session INTEGER,
	severity INTEGER NOT NULL, before INTEGER NOT NULL, self_test INTEGER NOT NULL, decoy_host INTEGER NOT NULL,
	size INTEGER NOT NULL, body TEXT NOT NULL);
CREATE INDEX events_id ON events (id);
CREATE INDEX events_session ON events (session, severity);
CREATE INDEX events_source ON events (source);

-- Which blocks of events and sessions hold a tag, and from when to when: a search reads only those.
CREATE TABLE blocks (
	tag TEXT, block INTEGER, oldest INTEGER NOT NULL, newest INTEGER NOT NULL, PRIMARY KEY (tag, block)) WITHOUT ROWID;

CREATE TABLE sessions (
	seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, owner TEXT NOT NULL, source INTEGER,
	started INTEGER NOT NULL, last INTEGER NOT NULL, live INTEGER NOT NULL, held INTEGER NOT NULL,
	severity INTEGER NOT NULL, self_test INTEGER NOT NULL, body TEXT NOT NULL);
CREATE INDEX sessions_source ON sessions (source);
CREATE INDEX sessions_severity ON sessions (severity);
CREATE INDEX sessions_live ON sessions (seq) WHERE live;
CREATE INDEX sessions_held ON sessions (seq) WHERE held;

-- One node's share of a session, and how much of its recording has been fetched.
CREATE TABLE parts (
	session INTEGER, node TEXT, pending INTEGER NOT NULL, fetched INTEGER NOT NULL DEFAULT 0,
	bytes_in INTEGER NOT NULL DEFAULT 0, bytes_out INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (session, node)) WITHOUT ROWID;
CREATE INDEX parts_pending ON parts (node, session) WHERE pending;

-- Traffic, of kind in or out and named by its connection, and files, of kind file and named by their hash.
CREATE TABLE pieces (
	seq INTEGER PRIMARY KEY, session INTEGER NOT NULL, node TEXT NOT NULL, time INTEGER NOT NULL,
	kind TEXT NOT NULL, name TEXT NOT NULL, size INTEGER NOT NULL, data BLOB NOT NULL);
CREATE INDEX pieces_session ON pieces (session);

CREATE TABLE sources (
	seq INTEGER PRIMARY KEY, address BLOB NOT NULL UNIQUE,
	first INTEGER NOT NULL, last INTEGER NOT NULL, attacks INTEGER NOT NULL, sessions INTEGER NOT NULL,
	severity INTEGER NOT NULL, cves TEXT NOT NULL);

CREATE TABLE counts (
	dimension TEXT, grain INTEGER, bucket INTEGER, key TEXT, count INTEGER NOT NULL,
	PRIMARY KEY (dimension, grain, bucket, key)) WITHOUT ROWID;

CREATE TABLE nodes (
	name TEXT PRIMARY KEY, cursor TEXT NOT NULL DEFAULT '', events INTEGER NOT NULL DEFAULT 0,
	rejected INTEGER NOT NULL DEFAULT 0, gaps INTEGER NOT NULL DEFAULT 0, bytes INTEGER NOT NULL DEFAULT 0,
	evicted INTEGER NOT NULL DEFAULT 0, state TEXT);
-- The last number given out for each table. AUTOINCREMENT would write it for every row.
CREATE TABLE sequences (name TEXT PRIMARY KEY, seq INTEGER NOT NULL);
CREATE TABLE followers (name TEXT PRIMARY KEY, seq INTEGER NOT NULL);
CREATE TABLE audit (
	seq INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL, who TEXT NOT NULL, action TEXT NOT NULL, subject TEXT NOT NULL);
`}
