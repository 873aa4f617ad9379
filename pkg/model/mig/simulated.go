package mig

// Simulated is the layout of a made-up GPU: an H100 of 80 GB whose instances are made on demand.
func Simulated() *Layout {
	const slice = 10 << 10
	return &Layout{Dynamic: true, Profiles: []Profile{
		{Name: "1g.10gb", Compute: 1, Size: 1, Starts: []int{0, 1, 2, 3, 4, 5, 6}, MemoryMiB: slice},
		{Name: "1g.20gb", Compute: 1, Size: 2, Starts: []int{0, 2, 4, 6}, MemoryMiB: 2 * slice},
		{Name: "2g.20gb", Compute: 2, Size: 2, Starts: []int{0, 2, 4}, MemoryMiB: 2 * slice},
		{Name: "3g.40gb", Compute: 3, Size: 4, Starts: []int{0, 4}, MemoryMiB: 4 * slice},
		{Name: "4g.40gb", Compute: 4, Size: 4, Starts: []int{0}, MemoryMiB: 4 * slice},
		{Name: "7g.80gb", Compute: 7, Size: 8, Starts: []int{0}, MemoryMiB: 8 * slice},
	}}
}
