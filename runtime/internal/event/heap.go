package event

// HeapOverflow is the action of an overflow that the heap guard saw.
const HeapOverflow = "heap-overflow"

// Heap is honeyfarm.heap. It names code, and holds nothing of a buffer.
type Heap struct {
	Program string `json:"program"`
	// Access is read or write.
	Access string `json:"access"`
	// FoundBy is guard-page or canary.
	FoundBy string `json:"found_by"`
	// Context is the id of the patch. Without it, Suspects says how many contexts are being watched.
	Context         string   `json:"context,omitempty"`
	Suspects        int      `json:"suspects,omitempty"`
	Padding         uint32   `json:"padding,omitempty"`
	Survived        bool     `json:"survived"`
	ConnectionsLost uint32   `json:"connections_lost"`
	AllocationStack []string `json:"allocation_stack,omitempty"`
	FaultStack      []string `json:"fault_stack,omitempty"`
}
