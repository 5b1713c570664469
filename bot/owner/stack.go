package owner

// growStack gives a new goroutine the stack that its work will need. Left to
// itself, the runtime would copy the stack two or three times, when it is deep,
// and that costs a twentieth of a turn.
//
//go:noinline
func growStack() {
	var frame [12 << 10]byte
	keep(frame[:])
}

//go:noinline
func keep([]byte) {}
