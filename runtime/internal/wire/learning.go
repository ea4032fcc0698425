package wire

// The kinds of message for signatures.
const (
	Sieve Kind = iota + 20
	Sample
	Suspect
	Fault
)

// Their tags.
const (
	TagSignatures Tag = iota + 60
	TagKeys
	TagDatabases
	TagSampleRate
	TagReplays
	TagAddress
	TagProcess
	TagCode
	TagObject
	TagOffset
	TagProgram
	TagBodyKeys
	TagFields
)

// The reasons in a record of a request that matched a signature. Such a record has no CVE, and its token is the signature's id.
const (
	SignatureBlocked = "signature-blocked"
	SignatureMatched = "signature-matched"
)

// OfSignature reports whether this is such a record.
func (a Attack) OfSignature() bool {
	return a.Reason == SignatureBlocked || a.Reason == SignatureMatched
}
