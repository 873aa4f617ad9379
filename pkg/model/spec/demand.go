package spec

// MaxValue is the most demand that is believed, in any unit.
const MaxValue = 1e15
